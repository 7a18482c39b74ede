// Linux's own calls that add, move or remove a name.
#include "shim.h"

WRAP(int, renameat2, (int from_dir, const char *from, int dir, const char *to, unsigned how),
     (from_dir, from, dir, to, how), .action = RENAME, .target = {from_dir, from}, .second = {dir, to})

// libc's own makes its two calls where no wrapper sees them.
INTERPOSE(int, remove, (const char *path)) {
  if (!is_gate()) return NEXT(remove)(path);
  int result = unlink(path);
  return result < 0 && errno == EISDIR ? rmdir(path) : result;
}

// What mknod compiles to against glibc before 2.33.
WRAP(int, __xmknod, (int version, const char *path, mode_t mode, dev_t *device), (version, path, mode, device),
     .action = MKNOD, .target = PATH(path))
WRAP(int, __xmknodat, (int version, int dir, const char *path, mode_t mode, dev_t *device),
     (version, dir, path, mode, device), .action = MKNOD, .target = {dir, path})
