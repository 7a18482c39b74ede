// Lets a command alone see a copy of the state at the state's own path.
#define _GNU_SOURCE
#include "keeper.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static int write_text(const char *path, const char *text) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  int result = write(fd, text, strlen(text)) < 0 ? -1 : 0;
  close(fd);
  return result;
}

static int keep_id(const char *map, unsigned id) {
  char line[64];
  snprintf(line, sizeof line, "%u %u 1", id, id);
  return write_text(map, line);
}

// An ordinary user may mount only inside a user namespace. They keep their ids there, and lose its powers at exec.
static int enter_user_namespace(void) {
  unsigned user = geteuid(), group = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || write_text("/proc/self/setgroups", "deny") < 0) return -1;
  return keep_id("/proc/self/uid_map", user) < 0 ? -1 : keep_id("/proc/self/gid_map", group);
}

int mount_privately(const char *copy, const char *place) {
  // In a user namespace, root could no longer become anyone else.
  if (unshare(CLONE_NEWNS) < 0 && (geteuid() == 0 || enter_user_namespace() < 0)) return -1;
  // Otherwise the mount would spread back to everyone else.
  if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0) return -1;
  return mount(copy, place, NULL, MS_BIND, NULL);
}
