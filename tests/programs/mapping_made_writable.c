// The damage is there at one stop, and undone before the end.
#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_RDWR));
  char *bytes = map_shared(fd, 4, PROT_READ);
  OK(mprotect(bytes, 4, PROT_READ | PROT_WRITE));
  bytes[0] = '!';
  OK(mprotect(bytes, 4, PROT_READ));
  OK(fsync(fd));
  OK(mprotect(bytes, 4, PROT_READ | PROT_WRITE));
  bytes[0] = 'o';
  return success();
}
