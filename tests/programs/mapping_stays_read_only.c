// As LMDB does: reads through a mapping, and writes with calls.
#include "program.h"

int main(void) {
  int fd = OK(open("state/a", O_RDWR));
  char *bytes = map_shared(fd, 4, PROT_READ), *other = mmap(NULL, 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(mprotect(other, 4, PROT_READ | PROT_WRITE));
  put(fd, "new\n");
  CHECK(*bytes == 'n');
  return success();
}
