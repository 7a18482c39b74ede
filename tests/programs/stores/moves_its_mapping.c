#include "mapped.h"

int main(void) {
  volatile char *db = map_shared(OK(open("state/db", O_RDWR)), PAGE, PROT_READ | PROT_WRITE);
  char *place = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  handle_faults();
  db[0] = 1;
  volatile char *moved = mremap((void *)db, PAGE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place);
  CHECK(moved == place && try_store(moved + 3 * PAGE) == 0);
  CHECK(mmap((void *)db, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == db);
  CHECK(try_store(db) == SIGSEGV);
  OK(munmap(place, PAGE));
  CHECK(mmap(place + PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place + PAGE);
  CHECK(try_store(moved + PAGE) == SIGSEGV && try_store(moved + 2 * PAGE) == 0);
  return success();
}
