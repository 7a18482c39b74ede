// Which files some process could store to through a mapping. Having /proc print every map takes far longer.
#include "helper.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// PROCMAP_QUERY, of Linux 6.11, which older headers lack.
struct map_query {
  uint64_t size, wanted, from;
  uint64_t start, end, access, page_size, offset, inode;
  uint32_t major, minor, name_size, build_id_size;
  uint64_t name, build_id;
};
#define QUERY_MAPS _IOWR('f', 17, struct map_query)
enum { WRITABLE = 0x2, SHARED = 0x8, COVERING_OR_NEXT = 0x10 };

struct strings {
  char *out;
  int capacity, needed;
};

static void add(struct strings *strings, const char *format, uint64_t first, uint64_t second) {
  int room = strings->capacity > strings->needed ? strings->capacity - strings->needed : 0;
  strings->needed += snprintf(room ? strings->out + strings->needed : NULL, room, format, first, second) + 1;
}

// Both of a file's identities: btrfs and overlayfs list another device than stat gives, and a path can go stale.
static int add_files_of(int maps, struct strings *strings) {
  char name[PATH_MAX];
  for (uint64_t from = 0;;) {
    struct map_query query = {.size = sizeof query,
                              .wanted = WRITABLE | SHARED | COVERING_OR_NEXT,
                              .from = from,
                              .name_size = sizeof name,
                              .name = (uintptr_t)name};
    if (ioctl(maps, QUERY_MAPS, &query) < 0) return errno == ENOENT || errno == ESRCH;
    add(strings, "%" PRIu64 ":%" PRIu64, makedev(query.major, query.minor), query.inode);
    struct stat status;
    if (query.name_size && lstat(name, &status) == 0)
      add(strings, "%" PRIu64 ":%" PRIu64, status.st_dev, status.st_ino);
    from = query.end;
  }
}

// Writes "DEVICE:INODE" for each file, or the id of a process that cannot be asked. Returns the room that they need.
EXPORT int se_mapped_files(char *out, int capacity) {
  DIR *proc = opendir("/proc");
  if (!proc) return -errno;
  struct strings strings = {out, capacity, 0};
  for (struct dirent *entry; (entry = readdir(proc));) {
    int pid = atoi(entry->d_name);
    char name[32];
    snprintf(name, sizeof name, "%d/maps", pid);
    int maps = pid > 0 ? openat(dirfd(proc), name, O_RDONLY | O_CLOEXEC) : -1;
    if (maps < 0) continue;
    if (!add_files_of(maps, &strings)) add(&strings, "%" PRIu64, pid, 0);
    close(maps);
  }
  closedir(proc);
  return strings.needed;
}
