// One thread writes over old bytes while another keeps moving the position that they share.
#include "program.h"

static int fd, is_done;

static void *seek(void *unused) {
  for (int i = 0; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); i++) OK(lseek(fd, i % 4000, SEEK_SET)), sched_yield();
  return unused;
}

int main(void) {
  fd = OK(open("state/tmp", O_WRONLY | O_CREAT, 0644));
  OK(ftruncate(fd, 8192));
  pthread_t seeker = start_thread(seek, NULL);
  for (int i = 0; i < 50; i++) put(fd, "bytes");
  __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
  join_thread(seeker);
  OK(rename("state/tmp", "state/a"));
  return success();
}
