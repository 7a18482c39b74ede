// Threads die at every stage of a call: waiting for their turn, inside it, and on the way out.
#include "program.h"

static int log_fd, progress[2];

static void *append(void *unused) {
  for (;;) put(log_fd, "line\n"), put(progress[1], "x"), OK(utimensat(AT_FDCWD, "state/a", NULL, 0));
  return unused;
}

int main(void) {
  log_fd = OK(open("state/a", O_WRONLY | O_APPEND));
  for (int round = 0; round < 30; round++) {
    pid_t child = OK(fork());
    if (!child) {
      OK(pipe(progress));
      for (int i = 0; i < 8; i++) start_thread(append, NULL);
      for (int i = 0; i < 8; i++) await_byte(progress[0]);
      _exit(0);
    }
    join_child(child);
  }
  return success();
}
