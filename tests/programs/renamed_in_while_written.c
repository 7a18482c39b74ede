// The file arrives while a thread is still appending to it.
#include "program.h"

static void *append(void *fd) {
  for (int i = 0; i < 200; i++) put(*(int *)fd, "line\n");
  return NULL;
}

int main(void) {
  int fd = OK(open("outside/log", O_WRONLY | O_CREAT, 0644));
  pthread_t writer = start_thread(append, &fd);
  while (lseek(fd, 0, SEEK_CUR) < 100) sched_yield();
  OK(rename("outside/log", "state/log"));
  join_thread(writer);
  replace();
  return success();
}
