// Programs that go close to a limit of docs/reference/limits.md. Each works in the directory "state".
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEVELS = 510, LONGEST_NAME = 255 };

static char mebibyte[1 << 20];

static long must(long result) {
  if (result < 0) perror("bounds"), exit(1);
  return result;
}

// Every other call leaves the log neither old nor new.
static void flip(long calls) {
  int log = must(open("state/log", O_WRONLY));
  for (long i = 0; i < calls / 2; i++) must(pwrite(log, "?", 1, 0)), must(pwrite(log, "F", 1, 0));
}

// So does every other store.
static void flip_mapped(long stores) {
  volatile char *log = (char *)must((long)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, must(open("state/log", O_RDWR)), 0));
  for (long i = 0; i < stores / 2; i++) *log = '?', *log = 'F';
}

// Writes files in place, below directories with the longest names.
static void write_below(long levels, long files, const char *text) {
  char name[LONGEST_NAME + 1] = {0};
  memset(name, 'd', LONGEST_NAME);
  must(chdir("state"));
  for (long i = 0; i < levels; i++) {
    if (chdir(name)) must(mkdir(name, 0755)), must(chdir(name));
  }
  for (long i = 0; i < files; i++) {
    snprintf(name, sizeof name, "f%ld", i);
    int fd = must(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644));
    must(dprintf(fd, "%s %ld\n", text, i));
    close(fd);
  }
}

static void pour(int fd, long mebibytes) {
  for (size_t i = 0; i < sizeof mebibyte; i++) mebibyte[i] = i % 64 == 63 ? '\n' : 'x';
  for (long i = 0; i < mebibytes; i++) must(write(fd, mebibyte, sizeof mebibyte));
}

// With no sync, so that a power cut can lose every block.
static void replace(long mebibytes) {
  pour(must(open("state/tmp", O_WRONLY | O_CREAT | O_EXCL, 0644)), mebibytes);
  must(rename("state/tmp", "state/log"));
}

int main(int count, char **words) {
  if (count < 3) return 2;
  const char *name = words[1], *text = count > 3 ? words[3] : "new";
  long amount = atol(words[2]);
  if (!strcmp(name, "flip")) return flip(amount), 0;
  if (!strcmp(name, "flip-mapped")) return flip_mapped(amount), 0;
  if (!strcmp(name, "files")) return write_below(0, amount, text), 0;
  if (!strcmp(name, "deep")) return write_below(LEVELS, amount, text), 0;
  if (!strcmp(name, "replace")) return replace(amount), 0;
  if (!strcmp(name, "print")) return pour(1, amount), flip(2), 0;
  if (!strcmp(name, "serve")) return pour(2, amount), must(creat("ready", 0644)), pause();
  return 2;
}
