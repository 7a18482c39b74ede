// The writer never opens the file: it gets the descriptor over a socket.
#include "program.h"

int main(void) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))] = "";
  struct msghdr message = {.msg_iov = &(struct iovec){(char[]){"x"}, 1},
                           .msg_iovlen = 1,
                           .msg_control = room,
                           .msg_controllen = sizeof room};
  struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
  pid_t child = OK(fork());
  if (!child) return OK(recvmsg(ends[0], &message, 0)), tear(*(int *)CMSG_DATA(rights)), 0;
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  *(int *)CMSG_DATA(rights) = OK(open("state/a", O_WRONLY));
  OK(sendmsg(ends[1], &message, 0));
  join_child(child);
  return success();
}
