#include "mapped.h"

#include <linux/futex.h>

int main(void) {
  volatile int *words = (volatile int *)map_writable();
  pid_t child = OK(fork());
  if (!child) {
    while (!words[0]) CHECK(syscall(SYS_futex, words, FUTEX_WAIT, 0, NULL) == 0 || errno == EAGAIN);
    _exit(0);
  }
  await_sleep(child);
  OK(syscall(SYS_futex, words, FUTEX_WAKE_OP, 1, 1, words, FUTEX_OP(FUTEX_OP_SET, 7, FUTEX_OP_CMP_EQ, 0)));
  join_child(child);
  OK(syscall(SYS_futex, words + 1, FUTEX_LOCK_PI, 0, NULL));
  CHECK(words[0] == 7 && words[1] == getpid());
  OK(syscall(SYS_futex, words + 1, FUTEX_UNLOCK_PI));
  return success();
}
