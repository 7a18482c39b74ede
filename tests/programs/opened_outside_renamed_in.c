#include "program.h"

int main(void) {
  int fd = OK(open("outside/tmp", O_WRONLY | O_CREAT, 0644));
  put(fd, "ne");
  OK(rename("outside/tmp", "state/a"));
  put(fd, "w\n");
  return success();
}
