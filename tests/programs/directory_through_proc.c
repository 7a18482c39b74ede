#include "program.h"

int main(void) {
  char path[64];
  snprintf(path, sizeof path, "/dev/fd/%ld/tmp", OK(open("state", O_PATH)));
  create(path, "new\n");
  OK(chdir("state"));
  OK(unlink("/proc/self/cwd/a"));
  OK(rename(path, "/proc/thread-self/cwd/a"));
  return success();
}
