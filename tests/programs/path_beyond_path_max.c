#include "program.h"

int main(void) {
  char name[201] = "";
  memset(name, 'd', 200);
  int top = OK(open(".", O_PATH));
  OK(chdir("state"));
  for (int depth = 0; depth < 25; depth++) OK(mkdir(name, 0755)), OK(chdir(name));
  create("tmp", "new\n");
  OK(renameat(AT_FDCWD, "tmp", top, "state/a"));
  return success();
}
