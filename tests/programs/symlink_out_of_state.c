// What lies behind the link is not state.
#include "program.h"

int main(void) {
  OK(symlink("../outside", "state/out"));
  create("state/out/file", "elsewhere\n");
  replace();
  return success();
}
