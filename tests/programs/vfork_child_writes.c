#include "program.h"

int main(int argc, char **argv) {
  if (argc > 1) return put(1, "new\n"), 0;
  pid_t child = vfork();
  if (!child) {
    dup2(open("state/a", O_WRONLY | O_TRUNC), 1);
    execl(argv[0], argv[0], "child", NULL);
    _exit(1);
  }
  join_child(child);
  return success();
}
