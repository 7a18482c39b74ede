// macOS's own calls that add or move a name.
#ifdef __APPLE__
#include "shim.h"

WRAP(int, renamex_np, (const char *from, const char *to, unsigned how), (from, to, how), .action = RENAME,
     .target = PATH(from), .second = PATH(to))
WRAP(int, renameatx_np, (int from_dir, const char *from, int dir, const char *to, unsigned how),
     (from_dir, from, dir, to, how), .action = RENAME, .target = {from_dir, from}, .second = {dir, to})
// APFS refuses it. Where it works, the names keep their inodes, and reconciliation finds the swapped bytes.
WRAP(int, exchangedata, (const char *from, const char *to, unsigned how), (from, to, how), .action = RENAME,
     .target = PATH(from), .second = PATH(to))

// A clone appears whole under a name that was free, and the engine reads whatever a new name holds.
WRAP(int, clonefile, (const char *from, const char *path, uint32_t how), (from, path, how), .action = MKNOD,
     .target = PATH(path))
WRAP(int, clonefileat, (int from_dir, const char *from, int dir, const char *path, uint32_t how),
     (from_dir, from, dir, path, how), .action = MKNOD, .target = {dir, path})
WRAP(int, fclonefileat, (int from, int dir, const char *path, uint32_t how), (from, dir, path, how), .action = MKNOD,
     .target = {dir, path})

WRAP(int, mkdirx_np, (const char *path, void *security), (path, security), .action = MKDIR, .target = PATH(path))
WRAP(int, mkfifox_np, (const char *path, void *security), (path, security), .action = MKNOD, .target = PATH(path))
#endif
