#include "program.h"

int main(void) {
  OK(madvise(map_shared(OK(open("state/a", O_RDWR)), 4, PROT_READ | PROT_WRITE), 4096, MADV_REMOVE));
  return success();
}
