#include "program.h"

static volatile sig_atomic_t handled;

static void handle(int signal) {
  handled = signal;
  if (signal == SIGUSR1) replace();
}

int main(void) {
  int signals[] = {SIGUSR1, SIGTRAP, SIGINT, SIGCONT, SIGRTMAX - 5};
  for (int i = 0; i < 5; i++) {
    signal(signals[i], handle);
    OK(raise(signals[i]));
    CHECK(handled == signals[i]);
  }
  int ends[2], status;
  OK(pipe(ends));
  OK(close(ends[0]));
  if (!OK(fork())) return put(ends[1], "x"), 0;
  OK(wait(&status));
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
  return success();
}
