#include "program.h"

int main(void) {
  create("state/other", "new\n");
  OK(renameat2(AT_FDCWD, "state/other", AT_FDCWD, "state/a", RENAME_EXCHANGE));
  tear(OK(open("state/other", O_WRONLY)));
  return success();
}
