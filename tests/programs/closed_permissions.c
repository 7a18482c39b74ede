#include "program.h"

int main(void) {
  OK(mkdir("state/drop_box", 0300));
  int fd = OK(open("state/drop_box/secret", O_WRONLY | O_CREAT, 0));
  put(fd, "unreadable\n");
  OK(chmod("state/drop_box", 0));
  put(fd, "and now unreachable\n");
  OK(chmod("state/a", 0200));
  tear(OK(open("state/a", O_WRONLY)));
  struct stat status;
  CHECK(stat("state/a", &status) == 0 && (status.st_mode & 0777) == 0200);
  return success();
}
