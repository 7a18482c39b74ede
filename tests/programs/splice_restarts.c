// A call that a signal turns back counts once.
#include "program.h"

static int handled[2];

static void handle(int signal) {
  (void)signal;
  put(handled[1], "x");
}

int main(void) {
  int ends[2], fd = OK(open("state/a", O_WRONLY));
  OK(pipe(ends));
  OK(pipe(handled));
  OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART}, NULL));
  pid_t child = OK(fork());
  if (!child) _exit(splice(ends[0], NULL, fd, NULL, 4, 0) != 4);
  for (int i = 0; i < 3; i++) {
    await_sleep(child);
    OK(kill(child, SIGUSR1));
    await_byte(handled[0]);
  }
  put(ends[1], "new\n");
  join_child(child);
  return success();
}
