// The name that was opened is gone, and the file lives on as state/a.
#include "program.h"

int main(void) {
  OK(link("state/a", "state/second"));
  int fd = OK(open("state/second", O_WRONLY));
  OK(unlink("state/second"));
  tear(fd);
  return success();
}
