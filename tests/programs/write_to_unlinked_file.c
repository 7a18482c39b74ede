// Once the old file is closed, a file outside may get its inode number.
#include "program.h"

int main(void) {
  int fd = OK(open("state/gone", O_WRONLY | O_CREAT, 0644));
  OK(unlink("state/gone"));
  tear(fd);
  OK(close(fd));
  create("outside/reuser", "not state\n");
  replace();
  return success();
}
