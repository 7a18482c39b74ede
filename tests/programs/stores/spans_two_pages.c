#include "mapped.h"

int main(void) {
  volatile char *db = map_writable();
  *(volatile uint64_t *)(db + PAGE - 4) = -1;
  // It changes nothing, and is no step.
  db[0] = 0;
  return success();
}
