// File calls relative to a directory descriptor, with names as bytes. Deno's own API has neither.
#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

EXPORT int se_close(int fd) {
  return or_errno(close(fd));
}

// Here and in the calls that set attributes, an empty name means `dir` itself.
EXPORT int se_stat(int dir, const char *name, int follow, struct file_status *out) {
  struct stat s;
  if (descriptor_named(name) >= 0) dir = descriptor_named(name), name = "";
  if ((*name ? fstatat(dir, name, &s, follow ? 0 : AT_SYMLINK_NOFOLLOW) : fstat(dir, &s)) < 0) return -errno;
  *out = (struct file_status){.mode = s.st_mode,
                              .uid = s.st_uid,
                              .gid = s.st_gid,
                              .links = s.st_nlink,
                              .size = s.st_size,
                              .allocated = s.st_blocks * 512.0,
                              .device = s.st_dev,
                              .inode = s.st_ino};
  const struct timespec times[] = {s.st_atim, s.st_mtim, s.st_ctim};
  for (int i = 0; i < 3; i++) {
    __int128 time = (__int128)times[i].tv_sec * 1000000000 + times[i].tv_nsec;
    out->low_times[i] = (int64_t)time;
    out->high_times[i] = (int32_t)((time - out->low_times[i]) >> 64);
  }
  return 0;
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

EXPORT int se_link(int from_dir, const char *from, int dir, const char *name, int follow) {
  return or_errno(linkat(from_dir, from, dir, name, follow ? AT_SYMLINK_FOLLOW : 0));
}

EXPORT int se_remove(int dir, const char *name, int is_directory) {
  return or_errno(unlinkat(dir, name, is_directory ? AT_REMOVEDIR : 0));
}

EXPORT int se_set_mode(int dir, const char *name, int mode) {
  int fd = *name ? descriptor_named(name) : dir;
  return or_errno(fd >= 0 ? fchmod(fd, mode) : fchmodat(dir, name, mode, 0));
}

EXPORT int se_set_owner(int dir, const char *name, uint32_t uid, uint32_t gid) {
  return or_errno(*name ? fchownat(dir, name, uid, gid, AT_SYMLINK_NOFOLLOW) : fchown(dir, uid, gid));
}

EXPORT int se_set_times(int dir, const char *name, const int64_t *times) {
  struct timespec both[2] = {{times[0], times[1]}, {times[2], times[3]}};
  return or_errno(*name ? utimensat(dir, name, both, AT_SYMLINK_NOFOLLOW) : futimens(dir, both));
}

EXPORT int se_try_lock(int fd, int is_shared) {
  return RETRYING(flock(fd, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB));
}

EXPORT int se_error_text(int error, char *out, int capacity) {
  const char *text = strerror(error);
  int length = strnlen(text, capacity);
  memcpy(out, text, length);
  return length;
}
