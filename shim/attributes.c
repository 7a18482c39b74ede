// Changes of mode, owner, time and extended attributes. They are no crash points, but worlds carry them.
#include "shim.h"

#define OF_DESCRIPTOR .action = ATTRIBUTES, .target = DESCRIPTOR(fd)
#define OF_LINK .action = ATTRIBUTES, .target = PATH(path)
#define OF_PATH OF_LINK, .flags = FOLLOWS
#define OF_PATH_AT(how)                                                                                                \
  .action = ATTRIBUTES, .target = {dir, path && *path ? path : NULL}, .flags = how & AT_SYMLINK_NOFOLLOW ? 0 : FOLLOWS

WRAP(int, chmod, (const char *path, mode_t mode), (path, mode), OF_PATH)
WRAP(int, lchmod, (const char *path, mode_t mode), (path, mode), OF_LINK)
WRAP(int, fchmod, (int fd, mode_t mode), (fd, mode), OF_DESCRIPTOR)
WRAP(int, fchmodat, (int dir, const char *path, mode_t mode, int how), (dir, path, mode, how), OF_PATH_AT(how))

WRAP(int, chown, (const char *path, uid_t user, gid_t group), (path, user, group), OF_PATH)
WRAP(int, lchown, (const char *path, uid_t user, gid_t group), (path, user, group), OF_LINK)
WRAP(int, fchown, (int fd, uid_t user, gid_t group), (fd, user, group), OF_DESCRIPTOR)
WRAP(int, fchownat, (int dir, const char *path, uid_t user, gid_t group, int how), (dir, path, user, group, how),
     OF_PATH_AT(how))

WRAP(int, utime, (const char *path, const void *times), (path, times), OF_PATH)
WRAP(int, utimes, (const char *path, const void *times), (path, times), OF_PATH)
WRAP(int, lutimes, (const char *path, const void *times), (path, times), OF_LINK)
WRAP(int, futimes, (int fd, const void *times), (fd, times), OF_DESCRIPTOR)
WRAP(int, futimens, (int fd, const void *times), (fd, times), OF_DESCRIPTOR)
WRAP(int, futimesat, (int dir, const char *path, const void *times), (dir, path, times), OF_PATH_AT(0))
WRAP(int, utimensat, (int dir, const char *path, const void *times, int how), (dir, path, times, how), OF_PATH_AT(how))

#define WRAP_SETXATTR(name, subject_type, subject, ...)                                                                \
  WRAP(int, name, (subject_type subject, const char *key, const void *value, size_t size, int how),                    \
       (subject, key, value, size, how), __VA_ARGS__)
WRAP_SETXATTR(setxattr, const char *, path, OF_PATH)
WRAP_SETXATTR(lsetxattr, const char *, path, OF_LINK)
WRAP_SETXATTR(fsetxattr, int, fd, OF_DESCRIPTOR)
WRAP(int, removexattr, (const char *path, const char *key), (path, key), OF_PATH)
WRAP(int, lremovexattr, (const char *path, const char *key), (path, key), OF_LINK)
WRAP(int, fremovexattr, (int fd, const char *key), (fd, key), OF_DESCRIPTOR)
