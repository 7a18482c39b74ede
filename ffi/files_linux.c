// The file calls that Linux spells in its own way.
#include "files.h"

#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

EXPORT int se_open(int dir, const char *name, int how, int mode) {
  int flags = open_flags(how);
  if (how & HANDLE) return RETRYING(openat(dir, name, flags | O_PATH));
  // Only a file's owner may read it without touching its access time.
  int fd = RETRYING(openat(dir, name, flags | O_NOATIME, mode));
  return fd == -EPERM ? RETRYING(openat(dir, name, flags, mode)) : fd;
}

// Milliseconds since the epoch.
EXPORT double se_birth_time(int dir, const char *name) {
  struct statx s;
  if (statx(dir, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &s) < 0) return -errno;
  return s.stx_mask & STATX_BTIME ? s.stx_btime.tv_sec * 1e3 + s.stx_btime.tv_nsec / 1e6 : -ENOTSUP;
}

EXPORT int se_is_procfs(int fd) {
  const long procfs_magic = 0x9fa0;
  struct statfs s;
  return fstatfs(fd, &s) == 0 && s.f_type == procfs_magic;
}

// Returns 0 where the file's first bytes had to be asked for, without waiting for them.
EXPORT int se_start_reading(int fd) {
  char first;
  if (preadv2(fd, &(struct iovec){&first, 1}, 1, 0, RWF_NOWAIT) >= 0 || errno != EAGAIN) return 1;
  posix_fadvise(fd, 0, 65536, POSIX_FADV_WILLNEED);
  return 0;
}

EXPORT int se_read_link(int dir, const char *name, char *out, int capacity) {
  return or_errno(readlinkat(dir, name, out, capacity));
}

EXPORT int se_make_special(int dir, const char *name, int is_socket) {
  return or_errno(mknodat(dir, name, (is_socket ? S_IFSOCK : S_IFIFO) | 0600, 0));
}

// An empty name lists the names.
EXPORT int se_get_xattr(int fd, const char *name, char *out, int capacity) {
  return or_errno(*name ? fgetxattr(fd, name, out, capacity) : flistxattr(fd, out, capacity));
}

// A negative length removes the attribute.
EXPORT int se_set_xattr(int fd, const char *name, const char *value, int length) {
  return or_errno(length < 0 ? fremovexattr(fd, name) : fsetxattr(fd, name, value, length, 0));
}

EXPORT int se_sync(int fd, int whole_file_system) {
  return RETRYING(whole_file_system ? syncfs(fd) : fsync(fd));
}

// The flags are renameat2's.
EXPORT int se_rename(int from_dir, const char *from, int dir, const char *name, int flags) {
  return or_errno(renameat2(from_dir, from, dir, name, flags));
}

// The kernel tells a lease's holder of each opener with a signal, and SIGURG is ignored unless it is asked for.
EXPORT int se_lease(int fd, enum lease kind) {
  if (fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, kind == NO_OTHER_OPENER ? F_WRLCK : F_RDLCK) < 0)
    return -errno;
  return kind == NO_OTHER_WRITER ? or_errno(fcntl(fd, F_SETLEASE, F_UNLCK)) : 0;
}

EXPORT int se_open_watcher(void) {
  return or_errno(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
}

// IN_CLOSE_WRITE is the only trace that a store through a mapping leaves.
EXPORT int se_watch(int watcher, const char *path) {
  return or_errno(inotify_add_watch(watcher, path,
                                    IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE |
                                        IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW));
}
