#include "mapped.h"

static volatile char *db;

static void *store(void *offset) {
  db[(size_t)offset] = 1;
  CHECK(is_blocked(SIGSEGV));
  return NULL;
}

int main(void) {
  handle_faults();
  block_all();
  db = map_writable();
  store((void *)0);
  join_thread(start_thread(store, (void *)1));
  struct sigaction action;
  OK(sigaction(SIGSEGV, NULL, &action));
  CHECK(action.sa_sigaction == note_fault);
  pid_t child = OK(fork());
  if (!child) *(volatile char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
  int status;
  CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGSEGV);
  OK(munmap((void *)db, SIZE));
  CHECK(is_blocked(SIGSEGV));
  return success();
}
