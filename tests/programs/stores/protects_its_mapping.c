#include "mapped.h"

int main(void) {
  volatile char *db = map_db(PROT_READ);
  handle_faults();
  CHECK(try_store(db) == SIGSEGV);
  OK(mprotect((void *)db, SIZE, PROT_READ | PROT_WRITE));
  CHECK(try_store(db) == 0);
  OK(mprotect((void *)db + PAGE, PAGE, PROT_READ));
  CHECK(try_store(db + PAGE) == SIGSEGV);
  CHECK(try_store(db + 2 * PAGE) == 0);
  OK(mprotect((void *)db + PAGE, PAGE, PROT_READ | PROT_WRITE));
  CHECK(try_store(db + PAGE) == 0);
  FAILS(mprotect(map_shared(OK(open("state/db", O_RDONLY)), PAGE, PROT_READ), PAGE, PROT_WRITE), EACCES);
  return success();
}
