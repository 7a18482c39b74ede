// Calls that libc has no function for, or makes by another number.
#include "program.h"

#include <linux/fs.h>
#include <linux/openat2.h>

int main(void) {
  int state = OK(open("state", O_PATH));
  struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0644, .resolve = RESOLVE_IN_ROOT};
  int fd = OK(syscall(SYS_openat2, state, "/../tmp", &how, sizeof how));
  // Most file systems cannot clone, and the call counts all the same.
  int source = OK(open("state/a", O_RDONLY));
  CHECK(ioctl(fd, FICLONE, source) == 0 || errno == EOPNOTSUPP);
  CHECK(ioctl(fd, FICLONERANGE, &(struct file_clone_range){.src_fd = source}) == 0 || errno == EOPNOTSUPP);
  OK(syscall(SYS_copy_file_range, source, NULL, fd, NULL, 2, 0));
  OK(syscall(SYS_renameat2, state, "tmp", state, "a", 0));
  return success();
}
