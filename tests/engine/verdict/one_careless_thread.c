// Four threads replace a file each, through temporary names. One of them moves the old file away first.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, CARELESS = 3 };

static void *save(void *argument) {
  long number = (long)argument;
  char path[32], fresh[] = "state/tmpXXXXXXXXXX", backup[] = "state/tmpXXXXXXXXXX";
  snprintf(path, sizeof path, "state/file%ld", number);
  int fd = mkstemp(fresh);
  for (int line = 0; line < 5; line++) dprintf(fd, "new %d\n", line);
  if (number == CARELESS && (mkstemp(backup) < 0 || rename(path, backup) || unlink(backup))) exit(1);
  if (rename(fresh, path)) exit(1);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (long number = 0; number < THREADS; number++) pthread_create(&threads[number], NULL, save, (void *)number);
  for (long number = 0; number < THREADS; number++) pthread_join(threads[number], NULL);
  return 0;
}
