// Linux ignores the offset under O_APPEND, so the old bytes stay.
#include "program.h"

int main(void) {
  CHECK(pwrite(OK(open("state/a", O_WRONLY | O_APPEND)), "1", 1, 0) == 1);
  int fd = OK(open("state/a", O_WRONLY));
  CHECK(pwritev2(fd, &(struct iovec){"2", 1}, 1, 0, RWF_APPEND) == 1);
  OK(fcntl(fd, F_SETFL, O_APPEND));
  CHECK(pwrite(fd, "3", 1, 1) == 1);
  check_holds("state/a", "old\n123");
  return success();
}
