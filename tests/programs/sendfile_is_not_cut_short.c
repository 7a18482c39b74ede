// A long copy is busy, not blocked, so a thread that waits must not make it return early.
#include "program.h"

enum { SIZE = 1 << 26 };

static void *sync_often(void *directory) {
  for (int i = 0; i < 20; i++) OK(fchmod(*(int *)directory, 0755)), usleep(500);
  return NULL;
}

int main(void) {
  int source = OK(open("outside/big", O_RDWR | O_CREAT, 0644)), fd = OK(open("state/tmp", O_WRONLY | O_CREAT, 0644));
  OK(ftruncate(source, SIZE));
  pthread_t other = start_thread(sync_often, &(int){OK(open("state", O_RDONLY))});
  CHECK(sendfile(fd, source, NULL, SIZE) == SIZE);
  join_thread(other);
  replace();
  return success();
}
