// Children die at every stage of a call, and the others must get their turn.
#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_WRONLY | O_APPEND));
  for (int round = 0; round < 30; round++) {
    int progress[2];
    OK(pipe(progress));
    pid_t children[4];
    for (int i = 0; i < 4; i++)
      if (!(children[i] = OK(fork())))
        for (;;) put(fd, "line\n"), put(progress[1], "x"), OK(chmod("state/a", 0644));
    for (int i = 0; i < 4; i++) await_byte(progress[0]);
    for (int i = 0; i < 4; i++) OK(kill(children[i], SIGKILL));
    for (int i = 0; i < 4; i++) OK(waitpid(children[i], NULL, 0));
    OK(close(progress[0]));
    OK(close(progress[1]));
  }
  return success();
}
