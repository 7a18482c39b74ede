#include "mapped.h"

static void copy(char *to, const char *from, size_t size) {
  char *end = to + size;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  CHECK(size == 0 && to == end);
}

int main(void) {
  char *db = (char *)map_writable(), source[3 * PAGE] = {[100] = 1, [101] = 1, [PAGE + 5] = 1};
  // Three stores.
  copy(db, source, sizeof source);
  CHECK(memcmp(db, source, sizeof source) == 0);
  // 64 bytes, 64 cache lines, and the rest of two pages.
  memset(source, 7, sizeof source);
  copy(db, source, sizeof source);
  CHECK(memcmp(db, source, sizeof source) == 0 && !db[sizeof source]);
  // Two, of which the first spans two pages.
  char *to = db + 3 * PAGE - 4;
  size_t count = 2;
  __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(-1l) : "memory");
  CHECK(to == db + 3 * PAGE + 12 && to[-1] == -1 && !*to);
  return success();
}
