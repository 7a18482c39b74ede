// Opening a FIFO blocks until the other end comes, which first changes the state.
#include "program.h"

int main(void) {
  OK(mkfifo("state/fifo", 0644));
  pid_t child = OK(fork());
  if (!child) return put(OK(open("state/fifo", O_WRONLY)), "x"), 0;
  await_sleep(child);
  replace();
  await_byte(OK(open("state/fifo", O_RDONLY)));
  join_child(child);
  return success();
}
