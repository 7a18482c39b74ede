#include "mapped.h"

int main(void) {
  volatile char *db = map_writable();
  db[0] = 1;
  pid_t child = OK(fork());
  if (!child) {
    db[1] = 1;
    pid_t grandchild = OK(fork());
    if (!grandchild) db[2] = 1, _exit(0);
    join_child(grandchild);
    execlp("true", "true", NULL);
  }
  join_child(child);
  CHECK(system("true") == 0);
  db[3] = 1;
  return success();
}
