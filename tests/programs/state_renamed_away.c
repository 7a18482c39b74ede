#include "program.h"

int main(void) {
  CHECK(system("rm -rf fresh outside/previous") == 0);
  OK(mkdir("fresh", 0755));
  create("fresh/a", "new\n");
  OK(rename("state", "outside/previous"));
  OK(rename("fresh", "state"));
  create("outside/previous/a", "no longer state\n");
  return success();
}
