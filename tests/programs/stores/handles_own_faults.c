#include "mapped.h"

int main(void) {
  volatile char *db = map_writable(), *guard = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  handle_faults();
  CHECK(try_store(db) == 0);
  CHECK(try_store(guard) == SIGSEGV);
  CHECK(try_store(db + 1) == 0);
  return success();
}
