// Past libc's wrappers the file is damaged, and then it is replaced in plain sight.
#include "program.h"

int main(void) {
  CHECK(syscall(SYS_write, OK(open("state/a", O_WRONLY)), "ne", 2) == 2);
  replace();
  return success();
}
