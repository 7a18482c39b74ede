#include "program.h"

static void *work(void *fd) {
  tear(*(int *)fd);
  return NULL;
}

int main(void) {
  join_thread(start_thread(work, &(int){OK(open("state/a", O_WRONLY))}));
  return success();
}
