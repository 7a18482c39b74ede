// The gate must neither lose a descriptor of its own, nor take the number that open is to return.
#include "program.h"

int main(void) {
  int out = OK(dup(1));
  for (int fd = 0; fd < 1024; fd++)
    if (fd != out) close(fd);
  CHECK(open("state/a", O_WRONLY) == 0);
  tear(0);
  OK(dup2(out, 1));
  return success();
}
