#include "program.h"

int main(void) {
  int old = OK(open("state/a", O_WRONLY)), new = OK(open("outside/other", O_WRONLY | O_CREAT | O_TRUNC, 0644));
  OK(renameat2(AT_FDCWD, "state/a", AT_FDCWD, "outside/other", RENAME_EXCHANGE));
  tear(old);
  put(new, "new\n");
  return success();
}
