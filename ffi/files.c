// File calls relative to a directory descriptor, with names as bytes. Deno's own API has neither.
#include "helper.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

// The same bits as `Open` in files.ts.
enum { READ = 1, WRITE = 2, CREATE = 4, EXCLUSIVE = 8, DIRECTORY = 16, FOLLOW = 32, HANDLE = 64 };

EXPORT int se_open(int dir, const char *name, int how, int mode) {
  // O_NONBLOCK: a FIFO met by surprise must not hang the engine.
  int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  if (how & WRITE) flags |= how & READ ? O_RDWR : O_WRONLY;
  if (how & CREATE) flags |= O_CREAT;
  if (how & EXCLUSIVE) flags |= O_EXCL;
  if (how & DIRECTORY) flags |= O_DIRECTORY;
  if (!(how & FOLLOW)) flags |= O_NOFOLLOW;
  if (how & HANDLE) return RETRYING(openat(dir, name, flags | O_PATH));
  // Only a file's owner may read it without touching its access time.
  int fd = RETRYING(openat(dir, name, flags | O_NOATIME, mode));
  return fd == -EPERM ? RETRYING(openat(dir, name, flags, mode)) : fd;
}

EXPORT int se_close(int fd) {
  return or_errno(close(fd));
}

struct file_status {
  double mode, uid, gid, links, size, allocated;
  int64_t device, inode, times[6];
};

// An empty name means `dir` itself.
EXPORT int se_stat(int dir, const char *name, int follow, struct file_status *out) {
  struct stat s;
  if ((*name ? fstatat(dir, name, &s, follow ? 0 : AT_SYMLINK_NOFOLLOW) : fstat(dir, &s)) < 0) return -errno;
  *out = (struct file_status){
      s.st_mode,
      s.st_uid,
      s.st_gid,
      s.st_nlink,
      s.st_size,
      s.st_blocks * 512.0,
      s.st_dev,
      s.st_ino,
      {s.st_atim.tv_sec, s.st_atim.tv_nsec, s.st_mtim.tv_sec, s.st_mtim.tv_nsec, s.st_ctim.tv_sec, s.st_ctim.tv_nsec}};
  return 0;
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

EXPORT int se_read_link(int dir, const char *name, char *out, int capacity) {
  return or_errno(readlinkat(dir, name, out, capacity));
}

// Writes the names, each ended by NUL, and returns the room that they need, which may exceed `capacity`.
EXPORT double se_list(int dir, char *out, double capacity) {
  int own = se_open(dir, ".", READ | DIRECTORY, 0);
  if (own < 0) return own;
  DIR *listing = fdopendir(own);
  if (!listing) return close(own), -ENOMEM;
  size_t used = 0;
  for (struct dirent *entry; errno = 0, entry = readdir(listing);) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    size_t size = strlen(entry->d_name) + 1;
    if (used + size <= capacity) memcpy(out + used, entry->d_name, size);
    used += size;
  }
  int error = errno;
  closedir(listing);
  return error ? -error : (double)used;
}

// A negative offset reads or writes a stream.
EXPORT int se_read(int fd, void *out, int length, double offset) {
  return RETRYING(offset < 0 ? read(fd, out, length) : pread(fd, out, length, offset));
}

EXPORT int se_write(int fd, const void *bytes, int length, double offset) {
  return RETRYING(offset < 0 ? write(fd, bytes, length) : pwrite(fd, bytes, length, offset));
}

EXPORT int se_resize(int fd, double size) {
  return RETRYING(ftruncate(fd, size));
}

EXPORT double se_seek_extent(int fd, double offset, int hole) {
  return or_errno(lseek(fd, offset, hole ? SEEK_HOLE : SEEK_DATA));
}

EXPORT int se_make_directory(int dir, const char *name, int mode) {
  return or_errno(mkdirat(dir, name, mode));
}

EXPORT int se_make_symlink(int dir, const char *name, const char *target) {
  return or_errno(symlinkat(target, dir, name));
}

EXPORT int se_make_special(int dir, const char *name, int is_socket) {
  return or_errno(mknodat(dir, name, (is_socket ? S_IFSOCK : S_IFIFO) | 0600, 0));
}

EXPORT int se_link(int from_dir, const char *from, int dir, const char *name, int follow) {
  return or_errno(linkat(from_dir, from, dir, name, follow ? AT_SYMLINK_FOLLOW : 0));
}

EXPORT int se_remove(int dir, const char *name, int is_directory) {
  return or_errno(unlinkat(dir, name, is_directory ? AT_REMOVEDIR : 0));
}

EXPORT int se_set_mode(int dir, const char *name, int mode) {
  return or_errno(fchmodat(dir, name, mode, 0));
}

EXPORT int se_set_owner(int dir, const char *name, uint32_t uid, uint32_t gid) {
  return or_errno(fchownat(dir, name, uid, gid, AT_SYMLINK_NOFOLLOW));
}

EXPORT int se_set_times(int dir, const char *name, const int64_t *times) {
  struct timespec both[2] = {{times[0], times[1]}, {times[2], times[3]}};
  return or_errno(utimensat(dir, name, both, AT_SYMLINK_NOFOLLOW));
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

EXPORT int se_try_lock(int fd) {
  return RETRYING(flock(fd, LOCK_EX | LOCK_NB));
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

EXPORT int se_error_text(int error, char *out, int capacity) {
  const char *text = strerror(error);
  int length = strnlen(text, capacity);
  memcpy(out, text, length);
  return length;
}
