#include "program.h"

int main(void) {
  char state[4200];
  CHECK(system("rm -f outside/*") == 0);
  OK(symlink(realpath("state", state), "outside/absolute"));
  OK(symlink("absolute/../state/missing", "outside/dangling"));
  OK(symlink("absolute/a", "outside/file"));
  create("outside/dangling", "made through a link\n");
  create("outside/file", "new\n");
  OK(unlink("outside/file"));
  return success();
}
