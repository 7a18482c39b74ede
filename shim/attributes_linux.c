// Linux's own changes of time and extended attributes.
#include "shim.h"

WRAP(int, futimesat, (int dir, const char *path, const void *times), (dir, path, times), OF_PATH_AT(0))

#define WRAP_SETXATTR(name, subject_type, subject, ...)                                                                \
  WRAP(int, name, (subject_type subject, const char *key, const void *value, size_t size, int how),                    \
       (subject, key, value, size, how), __VA_ARGS__)
WRAP_SETXATTR(setxattr, const char *, path, OF_PATH)
WRAP_SETXATTR(lsetxattr, const char *, path, OF_LINK)
WRAP_SETXATTR(fsetxattr, int, fd, OF_DESCRIPTOR)
WRAP(int, removexattr, (const char *path, const char *key), (path, key), OF_PATH)
WRAP(int, lremovexattr, (const char *path, const char *key), (path, key), OF_LINK)
WRAP(int, fremovexattr, (int fd, const char *key), (fd, key), OF_DESCRIPTOR)
