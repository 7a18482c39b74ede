#include "mapped.h"

static volatile char *db;

static void store(int signal) {
  db[signal] = 1;
  CHECK(is_blocked(SIGSEGV));
}

int main(void) {
  db = map_writable();
  handle_faults();
  struct sigaction action = {.sa_handler = store};
  sigfillset(&action.sa_mask);
  OK(sigaction(SIGUSR1, &action, NULL));
  OK(sigaction(SIGUSR2, &action, NULL));
  raise(SIGUSR1);
  CHECK(!is_blocked(SIGSEGV));
  block_all();
  raise(SIGUSR2);
  sigset_t none;
  sigemptyset(&none);
  FAILS(sigsuspend(&none), EINTR);
  CHECK(db[SIGUSR2] && is_blocked(SIGSEGV) && is_blocked(SIGUSR2));
  OK(sigaction(SIGSEGV, NULL, &action));
  CHECK(action.sa_sigaction == note_fault);
  return success();
}
