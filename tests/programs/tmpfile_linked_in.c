// With an argument, the file is linked in before it is complete.
#include "program.h"

int main(int argc, char **argv) {
  char path[64];
  int fd = OK(open("state", O_TMPFILE | O_WRONLY, 0644)), is_early = argc > 1 && !strcmp(argv[1], "early");
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  put(fd, is_early ? "ne" : "new\n");
  OK(linkat(AT_FDCWD, path, AT_FDCWD, "state/tmp", AT_SYMLINK_FOLLOW));
  OK(rename("state/tmp", "state/a"));
  if (is_early) put(fd, "w\n");
  return success();
}
