#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_WRONLY));
  OK(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 8192));
  OK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 2));
  put(fd, "new\n");
  return success();
}
