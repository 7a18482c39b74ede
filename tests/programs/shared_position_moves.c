// One thread writes over old bytes while another keeps moving the position that they share, often to just where the
// write alone would have left it. Each file gets one write, so that no later one makes up for a mistake.
#include "program.h"

static int fd, is_done;

static void *seek(void *unused) {
  for (unsigned i = 0; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); i++) {
    OK(lseek(fd, i % 3 < 2 ? i % 3 * 5 : 100 + i % 4000, SEEK_SET));
    sched_yield();
  }
  return unused;
}

int main(void) {
  for (int i = 0; i < 50; i++) {
    char name[32];
    snprintf(name, sizeof name, "state/new-%d", i);
    fd = OK(open(name, O_WRONLY | O_CREAT, 0644));
    OK(ftruncate(fd, 8192));
    is_done = 0;
    pthread_t seeker = start_thread(seek, NULL);
    usleep(200);
    put(fd, "bytes");
    __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
    join_thread(seeker);
    OK(close(fd));
  }
  OK(rename("state/new-0", "state/a"));
  return success();
}
