#include "mapped.h"

#include <sys/epoll.h>

enum { THREADS = 4, EACH = 100 };
static volatile char *db;
static volatile int is_done;

static void *count(void *unused) {
  for (int turn = 0; turn < EACH; turn++) __atomic_add_fetch((volatile int *)db, 1, __ATOMIC_SEQ_CST);
  return unused;
}

static void *spin(void *unused) {
  while (!is_done) getppid();
  return unused;
}

static void *wait_for_input(void *fd) {
  int epoll = OK(epoll_create1(0));
  struct epoll_event event = {.events = EPOLLIN};
  OK(epoll_ctl(epoll, EPOLL_CTL_ADD, *(int *)fd, &event));
  for (int ready = 0; !ready;) ready = OK(epoll_wait(epoll, &event, 1, 1));
  return NULL;
}

int main(void) {
  int ends[2];
  OK(pipe(ends));
  pthread_t waiter = start_thread(wait_for_input, ends), spinner = start_thread(spin, NULL), threads[THREADS];
  usleep(10000);
  db = map_writable();
  for (int index = 0; index < THREADS; index++) threads[index] = start_thread(count, NULL);
  for (int index = 0; index < THREADS; index++) join_thread(threads[index]);
  is_done = 1, put(ends[1], "x");
  join_thread(waiter), join_thread(spinner);
  CHECK(*(volatile int *)db == THREADS * EACH);
  return success();
}
