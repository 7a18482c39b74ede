#include "mapped.h"

int main(void) {
  volatile char *db = map_shared(OK(open("state/db", O_RDWR)), 2 * SIZE, PROT_READ | PROT_WRITE);
  handle_faults();
  CHECK(try_store(db + SIZE) == SIGBUS);
  CHECK(try_store(db) == 0);
  return success();
}
