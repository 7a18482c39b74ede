#include "program.h"

int main(void) {
  OK(mkdir("fresh", 0755));
  create("fresh/a", "new\n");
  OK(renameat2(AT_FDCWD, "fresh", AT_FDCWD, "state", RENAME_EXCHANGE));
  OK(unlink("fresh/a"));
  OK(rmdir("fresh"));
  create("state/later", "in the new one\n");
  return success();
}
