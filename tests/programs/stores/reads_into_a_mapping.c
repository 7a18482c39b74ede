#include "mapped.h"

int main(void) {
  char *db = (char *)map_writable();
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
  put(ends[1], "across"), put(ends[1], "vector");
  CHECK(read(ends[0], db + PAGE - 3, 100) == 6 && memcmp(db + PAGE - 3, "across", 6) == 0);
  char own[3];
  CHECK(readv(ends[0], (struct iovec[]){{own, 3}, {db, 3}}, 2) == 6 && memcmp(db, "tor", 3) == 0);
  OK(fstat(ends[0], (struct stat *)(db + 2 * PAGE)));
  FAILS(syscall(SYS_fstat, ends[0], 8), EFAULT);
  put(ends[1], "many");
  struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){db + 8, 4}, .msg_iovlen = 1}};
  CHECK(recvmmsg(ends[0], &message, 1, MSG_DONTWAIT, NULL) == 1 && memcmp(db + 8, "many", 4) == 0);
  pid_t child = OK(fork());
  if (!child) _exit(0);
  OK(waitid(P_PID, child, (siginfo_t *)(db + 3 * PAGE), WEXITED));
  db[3] = 1;
  return success();
}
