// `random_writer SEED STATE STOP`: saves work in the ways that programs do, until the file STOP exists. It prints the
// token of each save that succeeded, and never overwrites one itself.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int save(const char *path, int flags, const char *token) {
  int fd = open(path, O_WRONLY | O_CREAT | flags, 0644);
  if (fd < 0) return 0;
  if (random() % 8 == 0) usleep(random() % 3000);
  int is_saved = write(fd, token, strlen(token)) == (ssize_t)strlen(token);
  return close(fd) == 0 && is_saved;
}

int main(int count, char **words) {
  if (count != 4) return 2;
  srandom(atoi(words[1]));
  for (int number = 0; access(words[3], F_OK) != 0; number++, usleep(random() % 2000)) {
    char token[32], path[4200], other[4200];
    snprintf(token, sizeof token, "token-%d.\n", number);
    int way = random() % 4, is_saved;
    if (way < 2) {
      snprintf(path, sizeof path, "%s/notes/%ld", words[2], random() % 6);
      is_saved = save(path, O_APPEND, token);
    } else if (way == 2) {
      snprintf(path, sizeof path, "%s/.swap-%d", words[2], number);
      snprintf(other, sizeof other, "%s/saved-%d", words[2], number);
      is_saved = save(path, O_EXCL, token) && rename(path, other) == 0;
    } else {
      snprintf(other, sizeof other, "%s/folder-%ld", words[2], random() % 3);
      mkdir(other, 0755);
      snprintf(path, sizeof path, "%.4100s/%d", other, number);
      is_saved = save(path, O_EXCL, token);
    }
    if (is_saved) fputs(token, stdout);
  }
  return 0;
}
