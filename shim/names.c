// Calls that add, move or remove a name.
#include "shim.h"

#include <unistd.h>

WRAP(int, rename, (const char *from, const char *to), (from, to), .action = RENAME, .target = PATH(from),
     .second = PATH(to))
WRAP(int, renameat, (int from_dir, const char *from, int dir, const char *to), (from_dir, from, dir, to),
     .action = RENAME, .target = {from_dir, from}, .second = {dir, to})

WRAP(int, link, (const char *from, const char *to), (from, to), .action = LINK, .target = PATH(from),
     .second = PATH(to))
WRAP(int, linkat, (int from_dir, const char *from, int dir, const char *to, int how), (from_dir, from, dir, to, how),
     .action = LINK, .target = {from_dir, IS_DESCRIPTOR_ITSELF(from, how) ? NULL : from}, .second = {dir, to},
     .flags = how & AT_SYMLINK_FOLLOW ? FOLLOWS : 0)

WRAP(int, unlink, (const char *path), (path), .action = UNLINK, .target = PATH(path))
WRAP(int, unlinkat, (int dir, const char *path, int how), (dir, path, how),
     .action = how & AT_REMOVEDIR ? RMDIR : UNLINK, .target = {dir, path})
WRAP(int, rmdir, (const char *path), (path), .action = RMDIR, .target = PATH(path))

WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), .action = MKDIR, .target = PATH(path))
WRAP(int, mkdirat, (int dir, const char *path, mode_t mode), (dir, path, mode), .action = MKDIR, .target = {dir, path})

WRAP(int, symlink, (const char *to, const char *path), (to, path), .action = SYMLINK, .target = PATH(path))
WRAP(int, symlinkat, (const char *to, int dir, const char *path), (to, dir, path), .action = SYMLINK,
     .target = {dir, path})

WRAP(int, mkfifo, (const char *path, mode_t mode), (path, mode), .action = MKNOD, .target = PATH(path))
WRAP(int, mkfifoat, (int dir, const char *path, mode_t mode), (dir, path, mode), .action = MKNOD, .target = {dir, path})
WRAP(int, mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device), .action = MKNOD,
     .target = PATH(path))
WRAP(int, mknodat, (int dir, const char *path, mode_t mode, dev_t device), (dir, path, mode, device), .action = MKNOD,
     .target = {dir, path})

INTERPOSE(int, bind, (int fd, const struct sockaddr_un *address, socklen_t size)) {
  __typeof__(&shim_bind) next = NEXT(bind);
  const size_t start = offsetof(struct sockaddr_un, sun_path);
  if (!is_gate() || !address || size <= start || size > sizeof *address || address->sun_family != AF_UNIX ||
      !address->sun_path[0])
    return next(fd, address, size);
  char path[sizeof address->sun_path + 1] = "";
  memcpy(path, address->sun_path, size - start);
  return AS_CALL("bind", next(fd, address, size), .action = MKNOD, .target = PATH(path));
}
