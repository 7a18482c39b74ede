#include "program.h"

int main(void) {
  OK(mkdir("state/closed", 0700));
  int fd = OK(open("state/closed/index", O_RDWR | O_CREAT, 0600));
  OK(ftruncate(fd, 4));
  char *bytes = map_shared(fd, 4, PROT_READ | PROT_WRITE);
  OK(chmod("state/closed", 0));
  memcpy(bytes, "data", 4);
  replace();
  return success();
}
