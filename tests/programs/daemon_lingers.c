// The argument says what it keeps of state/a: a "descriptor", a "mapping", a "hidden" descriptor or "nothing".
#include "program.h"

int main(int argc, char **argv) {
  CHECK(argc == 2);
  replace();
  int fd = OK(open("state/a", O_RDWR));
  if (!strcmp(argv[1], "mapping")) map_shared(fd, 4, PROT_READ | PROT_WRITE);
  if (!strcmp(argv[1], "mapping") || !strcmp(argv[1], "nothing")) OK(close(fd));
  if (!strcmp(argv[1], "hidden")) OK(prctl(PR_SET_DUMPABLE, 0));
  if (!OK(fork()))
    for (OK(setsid());;) pause();
  return success();
}
