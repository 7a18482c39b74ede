#include "mapped.h"

static volatile char *db;
static int ends[2];

static void store(int signal) {
  db[signal] = 1;
  if (signal == SIGUSR2) put(ends[1], "x");
}

static void interrupt_read(int signal, int flags) {
  OK(sigaction(signal, &(struct sigaction){.sa_handler = store, .sa_flags = flags}, NULL));
  if (!OK(fork())) await_sleep(getppid()), kill(getppid(), signal), _exit(0);
}

int main(void) {
  db = map_writable();
  OK(pipe(ends));
  interrupt_read(SIGUSR1, 0);
  FAILS(read(ends[0], (char *)db, 1), EINTR);
  interrupt_read(SIGUSR2, SA_RESTART);
  CHECK(read(ends[0], (char *)db, 1) == 1 && db[0] == 'x');
  return success();
}
