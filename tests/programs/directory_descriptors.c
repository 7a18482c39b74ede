// A descriptor follows its directory in and out of the state.
#include "program.h"

int main(void) {
  int state = OK(open("state", O_RDONLY | O_DIRECTORY));
  OK(mkdirat(state, "inner", 0755));
  int inner = OK(openat(state, "inner", O_PATH));
  OK(renameat(state, "inner", AT_FDCWD, "outside/inner"));
  put(OK(openat(inner, "tmp", O_WRONLY | O_CREAT, 0644)), "new\n");
  OK(renameat(AT_FDCWD, "outside/inner", state, "back"));
  OK(unlinkat(inner, "../a", 0));
  OK(renameat(inner, "tmp", state, "a"));
  OK(unlinkat(state, "back", AT_REMOVEDIR));
  OK(fsync(state));
  return success();
}
