#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_RDWR));
  char *bytes = map_shared(fd, 4, PROT_READ | PROT_WRITE);
  memcpy(bytes, "ne", 2);
  OK(fsync(fd));
  memcpy(bytes + 2, "w\n", 2);
  return success();
}
