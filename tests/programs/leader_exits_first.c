// /proc shows nothing under the id of a process whose first thread has ended.
#include "program.h"

static pthread_t leader;

static void *work(void *unused) {
  join_thread(leader);
  char path[4200];
  snprintf(path, sizeof path, "%s/a", getenv("SIDEEYE_STATE_DIR"));
  create(path, "new\n");
  exit(success());
  return unused;
}

int main(void) {
  leader = pthread_self();
  start_thread(work, NULL);
  pthread_exit(NULL);
}
