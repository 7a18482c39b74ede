#include "program.h"

int main(void) {
  pid_t children[4];
  for (int i = 0; i < 4; i++) {
    if ((children[i] = OK(fork()))) continue;
    int fd = OK(open("state/a", O_WRONLY | O_APPEND));
    for (int line = 0; line < 25; line++) put(fd, "line\n");
    _exit(0);
  }
  for (int i = 0; i < 4; i++) join_child(children[i]);
  return success();
}
