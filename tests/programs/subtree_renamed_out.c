// One of its files stays in the state under another name.
#include "program.h"

int main(void) {
  CHECK(system("rm -rf outside/tree") == 0);
  OK(mkdir("state/tree", 0755));
  int leaves = OK(open("state/tree/leaves", O_WRONLY | O_CREAT, 0644));
  OK(link("state/a", "state/tree/stays"));
  OK(rename("state/tree", "outside/tree"));
  tear(leaves);
  tear(OK(open("outside/tree/stays", O_WRONLY)));
  return success();
}
