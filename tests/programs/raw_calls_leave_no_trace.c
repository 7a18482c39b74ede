// Past libc's wrappers, the file goes away and comes back unchanged. With an argument, it is then replaced.
#include "program.h"

int main(int argc, char **argv) {
  put(OK(open("state/a", O_WRONLY | O_APPEND)), "more\n");
  OK(syscall(SYS_renameat, AT_FDCWD, "state/a", AT_FDCWD, "state/away"));
  OK(syscall(SYS_renameat, AT_FDCWD, "state/away", AT_FDCWD, "state/a"));
  if (argc > 1 && !strcmp(argv[1], "replace")) create("state/tmp", "old\nmore\n"), OK(rename("state/tmp", "state/a"));
  return success();
}
