// Changes of mode, owner and time. They are no crash points, but worlds carry them.
#include "shim.h"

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
WRAP(int, utimensat, (int dir, const char *path, const void *times, int how), (dir, path, times, how), OF_PATH_AT(how))
