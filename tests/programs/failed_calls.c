#include "program.h"

int main(void) {
  char long_name[400] = "state/";
  memset(long_name + 6, 'x', 300);
  int read_only = OK(open("state/a", O_RDONLY));
  FAILS(open("state/a", O_WRONLY | O_CREAT | O_EXCL | O_TRUNC, 0644), EEXIST);
  FAILS(open("state/missing/file", O_WRONLY | O_CREAT, 0644), ENOENT);
  FAILS(open(long_name, O_WRONLY | O_CREAT, 0644), ENAMETOOLONG);
  FAILS(write(read_only, "x", 1), EBADF);
  FAILS(ftruncate(read_only, 0), EINVAL);
  FAILS(rename("state/missing", "state/a"), ENOENT);
  FAILS(link("state/a", "state/a"), EEXIST);
  FAILS(unlink("state/a/"), ENOTDIR);
  FAILS(mkdir("state/a/b", 0755), ENOTDIR);
  FAILS(rmdir("state"), ENOTEMPTY);
  FAILS(symlink("x", "state/a"), EEXIST);
  OK(symlink("loop", "state/loop"));
  FAILS(open("state/loop", O_WRONLY), ELOOP);
  // These name no file at all.
  FAILS(write(999, "x", 1), EBADF);
  FAILS(unlink(""), ENOENT);
  FAILS(unlinkat(999, "a", 0), EBADF);
  FAILS(syscall(SYS_unlinkat, AT_FDCWD, 1, 0), EFAULT);
  FAILS(syscall(-1), ENOSYS);
  replace();
  return success();
}
