// The size limit lets only part of the write through.
#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_WRONLY));
  struct rlimit limit;
  OK(getrlimit(RLIMIT_FSIZE, &limit));
  signal(SIGXFSZ, SIG_IGN);
  OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max}));
  CHECK(write(fd, "new\n", 4) == 2);
  FAILS(write(fd, "w\n", 2), EFBIG);
  OK(setrlimit(RLIMIT_FSIZE, &limit));
  put(fd, "w\n");
  return success();
}
