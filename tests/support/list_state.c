// Prints all that must survive a run, a line per path. It shares no code with Sideeye, and reads what is closed to
// its owner by opening it for the moment.
#define _GNU_SOURCE
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static void print_escaped(const char *bytes, size_t size) {
  for (const unsigned char *at = (const unsigned char *)bytes; size--; at++)
    printf(*at > ' ' && *at < 127 ? "%c" : "\\x%02x", *at);
}

static void print_hash(const char *name) {
  static unsigned char chunk[65536];
  int fd = open(name, O_RDONLY);
  if (fd < 0) err(1, "%s", name);
  uint64_t hash = 0xcbf29ce484222325;
  for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) > 0;)
    for (ssize_t i = 0; i < got; i++) hash = (hash ^ chunk[i]) * 0x100000001b3;
  close(fd);
  printf(" bytes=%016jx", (uintmax_t)hash);
}

// A tab comes before each, since their order means nothing.
static void print_xattrs(const char *name) {
  static char names[65536], value[65536];
  ssize_t size = llistxattr(name, names, sizeof names);
  for (char *at = names; at < names + size; at += strlen(at) + 1) {
    ssize_t length = lgetxattr(name, at, value, sizeof value);
    if (length < 0) err(1, "%s", at);
    printf("\t%s=", at);
    print_escaped(value, length);
  }
}

static void list(const char *name, const char *path) {
  struct stat s;
  if (lstat(name, &s) < 0) return;
  print_escaped(path, strlen(path));
  printf(" mode=%o owner=%u:%u mtime=%jd.%09ld", s.st_mode, s.st_uid, s.st_gid, (intmax_t)s.st_mtim.tv_sec,
         s.st_mtim.tv_nsec);
  if (!S_ISDIR(s.st_mode))
    printf(" size=%jd links=%ju inode=%ju", (intmax_t)s.st_size, (uintmax_t)s.st_nlink, (uintmax_t)s.st_ino);
  mode_t needed = S_ISDIR(s.st_mode) ? 0500 : S_ISREG(s.st_mode) ? 0400 : 0;
  int is_closed = (s.st_mode & needed) != needed;
  if (is_closed) chmod(name, s.st_mode | needed);
  if (S_ISREG(s.st_mode)) print_hash(name);
  if (S_ISLNK(s.st_mode)) {
    char target[4096];
    printf(" target=");
    print_escaped(target, readlink(name, target, sizeof target));
  }
  print_xattrs(name);
  printf("\n");
  if (S_ISDIR(s.st_mode)) {
    struct dirent **entries;
    int back = open(".", O_PATH), count = scandir(name, &entries, NULL, alphasort);
    if (count < 0 || chdir(name) < 0) err(1, "%s", path);
    for (int i = 0; i < count; i++) {
      char *child = entries[i]->d_name, *child_path;
      if (strcmp(child, ".") && strcmp(child, "..") && asprintf(&child_path, "%s/%s", path, child) > 0)
        list(child, child_path);
    }
    if (fchdir(back) < 0) err(1, "%s", path);
    close(back);
  }
  if (is_closed) chmod(name, s.st_mode);
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) list(arguments[i], arguments[i]);
  return 0;
}
