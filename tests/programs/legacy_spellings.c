// x86_64 keeps these numbers, although libc prefers their *at forms.
#include "program.h"

int main(void) {
  OK(syscall(SYS_open, "state/tmp", O_WRONLY | O_CREAT, 0644));
  OK(syscall(SYS_mknod, "state/fifo", S_IFIFO | 0644, 0));
  OK(syscall(SYS_utime, "state/tmp", NULL));
  OK(syscall(SYS_utimes, "state/tmp", NULL));
  OK(syscall(SYS_futimesat, AT_FDCWD, "state/tmp", NULL));
  OK(syscall(SYS_rename, "state/tmp", "state/a"));
  return success();
}
