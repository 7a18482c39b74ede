#include "program.h"

int main(void) {
  OK(unlink("state/a"));
  OK(rmdir("state"));
  OK(mkdir("state", 0755));
  create("state/a", "new\n");
  return success();
}
