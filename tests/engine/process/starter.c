// starter execve|posix_spawn PROGRAM: appends to state/a, and then starts the program in that way.
#include <assert.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv) {
  assert(argc == 3 && write(open("state/a", O_WRONLY | O_APPEND), "new", 3) == 3);
  if (!strcmp(argv[1], "execve")) return execve(argv[2], argv + 2, environ);
  pid_t child;
  int status;
  assert(posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environ) == 0 && wait(&status) == child);
  return status != 0;
}
