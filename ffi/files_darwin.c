// The file calls that macOS spells in its own way. files_linux.c says what each returns.
#include "files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/un.h>

// libSystem exports these, but the cross-compiler has no header for them.
ssize_t fgetxattr(int fd, const char *name, void *value, size_t size, uint32_t position, int options);
ssize_t flistxattr(int fd, char *names, size_t size, int options);
int fsetxattr(int fd, const char *name, const void *value, size_t size, uint32_t position, int options);
int fremovexattr(int fd, const char *name, int options);
int pthread_fchdir_np(int fd);

// The kernel's own /dev/fd will not do: it alters a directory's mode, is no link, and opens as dup does.
int descriptor_named(const char *name) {
  static const char prefix[] = "/dev/fd/";
  if (strncmp(name, prefix, sizeof prefix - 1)) return -1;
  char *end;
  long fd = strtol(name + sizeof prefix - 1, &end, 10);
  return *end || end == name + sizeof prefix - 1 ? -1 : fd;
}

// Never a duplicate, which would share its position and its locks with the program that is watched.
static int reopen(int fd, int how) {
  char path[PATH_MAX];
  struct stat wanted, found;
  if (fstat(fd, &wanted) < 0 || fcntl(fd, F_GETPATH, path) < 0) return -errno;
  int opened = RETRYING(open(path, open_flags(how & ~(CREATE | FOLLOW))));
  if (opened < 0) return opened;
  if (fstat(opened, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino) return opened;
  return close(opened), -ESTALE;
}

// There is no O_PATH: a handle takes permission to read, or to search a directory.
EXPORT int se_open(int dir, const char *name, int how, int mode) {
  int own = descriptor_named(name);
  if (own >= 0) return how & HANDLE ? or_errno(fcntl(own, F_DUPFD_CLOEXEC, 0)) : reopen(own, how);
  int fd = RETRYING(openat(dir, name, open_flags(how), mode));
#ifdef O_SEARCH
  if (fd == -EACCES && how & HANDLE && how & DIRECTORY) return RETRYING(openat(dir, name, open_flags(how) | O_SEARCH));
#endif
  return fd;
}

EXPORT double se_birth_time(int dir, const char *name) {
  struct stat s;
  if (fstatat(dir, name, &s, AT_SYMLINK_NOFOLLOW) < 0) return -errno;
  return s.st_birthtimespec.tv_sec * 1e3 + s.st_birthtimespec.tv_nsec / 1e6;
}

EXPORT int se_read_link(int dir, const char *name, char *out, int capacity) {
  int own = descriptor_named(name);
  if (own < 0) return or_errno(readlinkat(dir, name, out, capacity));
  if (capacity < PATH_MAX) return -ERANGE;
  return fcntl(own, F_GETPATH, out) < 0 ? -errno : (int)strlen(out);
}

static int make_socket(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlcpy(address.sun_path, name, sizeof address.sun_path) >= sizeof address.sun_path) return -ENAMETOOLONG;
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (fd < 0) return -errno;
  int result = or_errno(bind(fd, (struct sockaddr *)&address, sizeof address));
  return close(fd), result;
}

// Only bind makes a socket, and it takes no directory, so this thread alone enters that for a moment.
EXPORT int se_make_special(int dir, const char *name, int is_socket) {
  if (dir != AT_FDCWD && pthread_fchdir_np(dir) < 0) return -errno;
  int result = is_socket ? make_socket(name) : or_errno(mkfifo(name, 0600));
  if (dir != AT_FDCWD) pthread_fchdir_np(-1);
  return result;
}

EXPORT int se_get_xattr(int fd, const char *name, char *out, int capacity) {
  if (!*name) return or_errno(flistxattr(fd, capacity ? out : NULL, capacity, 0));
  // A resource fork that does not fit would be cut short without a word.
  if (fgetxattr(fd, name, NULL, 0, 0, 0) > capacity) return -E2BIG;
  return or_errno(fgetxattr(fd, name, out, capacity, 0, 0));
}

// Removed first, since a resource fork is written over and not replaced.
EXPORT int se_set_xattr(int fd, const char *name, const char *value, int length) {
  int removed = or_errno(fremovexattr(fd, name, 0));
  return length < 0 ? removed : or_errno(fsetxattr(fd, name, value, length, 0, 0));
}

// fsync alone leaves the bytes in the drive's cache. Not every file system can do more.
EXPORT int se_sync(int fd, int whole_file_system) {
  if (whole_file_system) fsync_volume_np(fd, SYNC_VOLUME_WAIT);
  return fcntl(fd, F_FULLFSYNC) == 0 ? 0 : RETRYING(fsync(fd));
}

// Returns the room needed, as se_list does.
EXPORT int se_mount_points(char *out, int capacity) {
  enum { MOUNTED_MEANWHILE = 16 };
  int count = getfsstat(NULL, 0, MNT_NOWAIT), used = 0;
  if (count < 0) return -errno;
  size_t room = (count + MOUNTED_MEANWHILE) * sizeof(struct statfs);
  struct statfs *mounts = malloc(room);
  count = mounts ? or_errno(getfsstat(mounts, room, MNT_NOWAIT)) : -ENOMEM;
  for (int i = 0; i < count; i++) {
    int size = strlen(mounts[i].f_mntonname) + 1;
    if (used + size <= capacity) memcpy(out + used, mounts[i].f_mntonname, size);
    used += size;
  }
  free(mounts);
  return count < 0 ? count : used;
}

EXPORT int se_rename(int from_dir, const char *from, int dir, const char *name, int flags) {
  return flags ? -ENOTSUP : or_errno(renameat(from_dir, from, dir, name));
}
