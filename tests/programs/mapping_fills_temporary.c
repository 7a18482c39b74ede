#include "program.h"

int main(void) {
  int fd = OK(open("state/tmp", O_RDWR | O_CREAT, 0644));
  OK(ftruncate(fd, 4));
  memcpy(map_shared(fd, 4, PROT_READ | PROT_WRITE), "new\n", 4);
  OK(rename("state/tmp", "state/a"));
  return success();
}
