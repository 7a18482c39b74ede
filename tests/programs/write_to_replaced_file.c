#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_WRONLY));
  replace();
  tear(fd);
  OK(ftruncate(fd, 0));
  return success();
}
