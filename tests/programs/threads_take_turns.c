// Each thread replaces its own file, and appends to a log through a descriptor that all share.
#include "program.h"

static int log_fd;

static void *work(void *name) {
  char temporary[32], path[32];
  snprintf(path, sizeof path, "state/%s", (char *)name);
  snprintf(temporary, sizeof temporary, "state/%s.tmp", (char *)name);
  for (int round = 0; round < 25; round++) {
    create(temporary, "new\n");
    OK(rename(temporary, path));
    put(log_fd, name);
  }
  return NULL;
}

int main(void) {
  log_fd = OK(open("state/log", O_WRONLY | O_CREAT, 0644));
  pthread_t threads[] = {start_thread(work, "a"), start_thread(work, "b"), start_thread(work, "c"),
                         start_thread(work, "d")};
  for (int i = 0; i < 4; i++) join_thread(threads[i]);
  return success();
}
