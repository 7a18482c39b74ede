#include "program.h"

static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

int main(void) {
  replace();
  OK(open("state/a", O_WRONLY));
  if (OK(fork())) return success();
  start_thread(idle, NULL);
  pthread_exit(NULL);
}
