// The next file may get the inode number of the one that was mapped.
#include "program.h"

int main(void) {
  int fd = OK(open("state/index", O_RDWR | O_CREAT, 0644));
  OK(munmap(map_shared(fd, 4, PROT_READ | PROT_WRITE), 4));
  OK(close(fd));
  OK(unlink("state/index"));
  replace();
  return success();
}
