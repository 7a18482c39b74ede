#include "program.h"

int main(void) {
  char *bytes = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_PRIVATE, OK(open("state/a", O_RDWR)), 0);
  CHECK(bytes != MAP_FAILED);
  memcpy(bytes, "ne", 2);
  replace();
  return success();
}
