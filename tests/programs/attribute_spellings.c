// Seventeen calls, and each is counted even where the file system has no extended attributes.
#include "program.h"

#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#define XATTR(call) CHECK((call) == 0 || errno == EOPNOTSUPP)

int main(void) {
  replace();
  int state = OK(open("state", O_PATH)), fd = OK(open("state/a", O_RDONLY));
  OK(chmod("state/a", 0600));
  OK(fchmod(fd, 0640));
  OK(fchmodat(state, "a", 0660, 0));
  OK(chown("state/a", -1, getgid()));
  OK(fchown(fd, -1, getgid()));
  OK(lchown("state/a", -1, getgid()));
  OK(fchownat(fd, "", -1, getgid(), AT_EMPTY_PATH));
  XATTR(setxattr("state/a", "user.1", "x", 1, 0));
  XATTR(lsetxattr("state/a", "user.2", "x", 1, 0));
  XATTR(fsetxattr(fd, "user.3", "x", 1, 0));
  XATTR(removexattr("state/a", "user.1"));
  XATTR(lremovexattr("state/a", "user.2"));
  XATTR(fremovexattr(fd, "user.3"));
  OK(utime("state/a", &(struct utimbuf){1, 1}));
  OK(lutimes("state/a", (struct timeval[]){{2, 0}, {2, 0}}));
  OK(futimens(fd, (struct timespec[]){{3, 0}, {3, 0}}));
  OK(utimensat(state, "a", (struct timespec[]){{4, 0}, {4, 0}}, AT_SYMLINK_NOFOLLOW));
  return success();
}
