#include "program.h"

static const off_t GIB = 1 << 30;

int main(void) {
  int fd = OK(open("state/sparse", O_WRONLY));
  OK(pwrite(fd, "far", 3, 100 * GIB));
  OK(ftruncate(fd, 200 * GIB));
  OK(pwrite(fd, "middle", 6, 150 * GIB));
  OK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 99 * GIB, 2 * GIB));
  OK(pwrite(fd, "!", 1, 0));
  return success();
}
