// What a shell cannot do to a file: `meddle VERB PATH [ARGUMENTS]`.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// Changes the first byte, and keeps the size and the times.
static int rewrite(const char *path, int through_mapping) {
  struct stat before;
  int fd = open(path, O_RDWR);
  if (fd < 0 || fstat(fd, &before) < 0) return -1;
  if (through_mapping) {
    char *bytes = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED) return -1;
    *bytes = '!';
  } else if (write(fd, "!", 1) != 1) {
    return -1;
  }
  return futimens(fd, (struct timespec[]){before.st_atim, before.st_mtim});
}

static int nest(const char *path, int depth) {
  if (chdir(path) < 0) return -1;
  while (depth--)
    if (mkdir("d", 0755) < 0 || chdir("d") < 0) return -1;
  return 0;
}

int main(int count, char **words) {
  if (count < 3) errx(2, "too few arguments");
  const char *verb = words[1], *path = words[2];
  int result;
  if (!strcmp(verb, "rewrite"))
    result = rewrite(path, 0);
  else if (!strcmp(verb, "rewrite-mapped"))
    result = rewrite(path, 1);
  else if (!strcmp(verb, "socket"))
    result = mknod(path, S_IFSOCK | 0644, 0);
  else if (!strcmp(verb, "rename"))
    result = rename(path, words[3]);
  else if (!strcmp(verb, "nest"))
    result = nest(path, atoi(words[3]));
  else if (!strcmp(verb, "set-xattr"))
    result = setxattr(path, words[3], words[4], strlen(words[4]), 0);
  else if (!strcmp(verb, "has-xattr"))
    return getxattr(path, words[3], NULL, 0) < 0;
  else
    errx(2, "no such verb");
  if (result < 0) err(1, "%s %s", verb, path);
  return 0;
}
