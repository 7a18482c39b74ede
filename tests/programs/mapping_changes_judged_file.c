#include "program.h"

int main(void) {
  memcpy(map_shared(OK(open("state/a", O_RDWR)), 4, PROT_READ | PROT_WRITE), "new\n", 4);
  return success();
}
