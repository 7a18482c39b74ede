// Saves state/a in the way that its argument names, with nothing that Linux or macOS lacks.
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_stream(const char *path) {
  FILE *stream = fopen(path, "w");
  assert(stream && fputs("new\n", stream) >= 0 && fclose(stream) == 0);
}

static void replace(void) {
  char temporary[] = "state/tmpXXXXXX";
  int fd = mkstemp(temporary);
  assert(fd >= 0 && write(fd, "new\n", 4) == 4);
#ifdef F_FULLFSYNC
  assert(fcntl(fd, F_FULLFSYNC) == 0);
#else
  assert(fsync(fd) == 0);
#endif
  assert(close(fd) == 0 && rename(temporary, "state/a") == 0);
}

// The child has no environment, and so no shim.
static void rewrite_unseen(char *program) {
  int status;
  if (!fork()) _exit(execve(program, (char *[]){program, "rewrite", NULL}, (char *[]){NULL}));
  assert(wait(&status) > 0 && status == 0);
}

// It holds the lock on the file "alive" for as long as it lives.
static void leave_daemon(void) {
  int ready[2];
  char byte;
  assert(pipe(ready) == 0);
  if (fork()) {
    assert(read(ready[0], &byte, 1) == 1);
    return;
  }
  assert(setsid() > 0);
  if (fork()) _exit(0);
  assert(lockf(open("alive", O_WRONLY | O_CREAT, 0600), F_LOCK, 0) == 0 && write(ready[1], "", 1) == 1);
  sleep(120);
  _exit(0);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "rewrite"))
      write_stream("state/a");
    else if (!strcmp(argv[i], "replace"))
      replace();
    else if (!strcmp(argv[i], "unseen"))
      rewrite_unseen(argv[0]);
    else if (!strcmp(argv[i], "shell"))
      assert(system("exit 0") == 0);
    else if (!strcmp(argv[i], "daemon"))
      leave_daemon();
    else if (!strcmp(argv[i], "is-daemon-dead"))
      return lockf(open("alive", O_WRONLY), F_TLOCK, 0) != 0;
    else
      abort();
  }
  return 0;
}
