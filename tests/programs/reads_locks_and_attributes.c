// None of these is a crash point.
#include "program.h"

#include <sys/file.h>
#include <sys/time.h>

int main(void) {
  int fd = OK(open("state/a", O_RDONLY));
  check_holds("state/a", "old\n");
  OK(flock(fd, LOCK_EX));
  OK(fchmod(fd, 0600));
  OK(fchown(fd, getuid(), getgid()));
  OK(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
  CHECK(*map_shared(fd, 4, PROT_READ) == 'o');
  OK(close(fd));
  replace();
  OK(chmod("state/a", 0400));
  OK(chmod("state", 0700));
  OK(utimes("state/a", (struct timeval[]){{1, 0}, {2, 0}}));
  return success();
}
