// The engine's end of the socket on which the shim asks leave for each call.
#include "helper.h"

#include "../shim/protocol.h"

#include <fcntl.h>
#include <unistd.h>

EXPORT int se_channel_listen(const char *name) {
  struct sockaddr_un address;
  socklen_t size = gate_address(name, &address);
  int fd = closed_on_exec(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (fd < 0) return -errno;
  fcntl(fd, F_SETFL, O_NONBLOCK);
  if (bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0) return fd;
  int error = errno;
  close(fd);
  return -error;
}

// Reads one message, and stores the descriptors sent with it (-1 where there are fewer than two).
EXPORT int se_channel_receive(int fd, void *out, int capacity, int32_t *descriptors) {
  union gate_rights rights;
  struct msghdr message = {.msg_iov = &(struct iovec){out, capacity},
                           .msg_iovlen = 1,
                           .msg_control = &rights,
                           .msg_controllen = sizeof rights};
  descriptors[0] = descriptors[1] = -1;
  int got = RETRYING(recvmsg(fd, &message, MSG_CMSG_CLOEXEC));
  struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;
  if (header && header->cmsg_type == SCM_RIGHTS) memcpy(descriptors, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
  closed_on_exec(descriptors[0]), closed_on_exec(descriptors[1]);
  return got;
}

EXPORT int se_channel_answer(int fd, int answer) {
  return RETRYING(send(fd, &(char){answer}, 1, MSG_NOSIGNAL));
}

// Stores the position and the open flags of a descriptor that the shim sent.
EXPORT void se_descriptor_state(int fd, double *out) {
  out[0] = lseek(fd, 0, SEEK_CUR);
  out[1] = fcntl(fd, F_GETFL);
}
