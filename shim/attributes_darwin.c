// macOS's own changes of mode, time and extended attributes. copyfile makes most of them.
#ifdef __APPLE__
#include "shim.h"

// FSOPT_NOFOLLOW and XATTR_NOFOLLOW alike.
enum { NOFOLLOW = 1 };
#define OF_PATH_UNLESS(how, dir) .action = ATTRIBUTES, .target = {dir, path}, .flags = how & NOFOLLOW ? 0 : FOLLOWS

WRAP(int, chmodx_np, (const char *path, void *security), (path, security), OF_PATH)
WRAP(int, fchmodx_np, (int fd, void *security), (fd, security), OF_DESCRIPTOR)

WRAP(int, setattrlist, (const char *path, void *list, void *values, size_t size, unsigned how),
     (path, list, values, size, how), OF_PATH_UNLESS(how, AT_FDCWD))
WRAP(int, setattrlistat, (int dir, const char *path, void *list, void *values, size_t size, unsigned how),
     (dir, path, list, values, size, how), OF_PATH_UNLESS(how, dir))
WRAP(int, fsetattrlist, (int fd, void *list, void *values, size_t size, unsigned how), (fd, list, values, size, how),
     OF_DESCRIPTOR)

WRAP(int, setxattr, (const char *path, const char *key, const void *value, size_t size, uint32_t at, int how),
     (path, key, value, size, at, how), OF_PATH_UNLESS(how, AT_FDCWD))
WRAP(int, fsetxattr, (int fd, const char *key, const void *value, size_t size, uint32_t at, int how),
     (fd, key, value, size, at, how), OF_DESCRIPTOR)
WRAP(int, removexattr, (const char *path, const char *key, int how), (path, key, how), OF_PATH_UNLESS(how, AT_FDCWD))
WRAP(int, fremovexattr, (int fd, const char *key, int how), (fd, key, how), OF_DESCRIPTOR)
#endif
