#include "program.h"

int main(void) {
  int fd = OK(open("outside/tmp", O_RDWR | O_CREAT, 0644));
  put(fd, "old\n");
  char *bytes = map_shared(fd, 4, PROT_READ | PROT_WRITE);
  OK(close(fd));
  OK(rename("outside/tmp", "state/a"));
  memcpy(bytes, "new\n", 4);
  return success();
}
