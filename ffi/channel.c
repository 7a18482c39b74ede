// The engine's end of the socket on which the shim asks leave for each call.
#include "helper.h"

#include "../shim/protocol.h"

#include <fcntl.h>
#include <unistd.h>

EXPORT int se_channel_listen(const char *name) {
  struct sockaddr_un address;
  socklen_t size = gate_address(name, &address);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return -errno;
  if (bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0) return fd;
  int error = errno;
  close(fd);
  return -error;
}

// Stores the peer's process id and user id.
EXPORT int se_channel_accept(int listener, int32_t *peer) {
  int fd = RETRYING(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
  struct ucred credentials = {.pid = 0, .uid = -1};
  if (fd >= 0) getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
  peer[0] = credentials.pid, peer[1] = credentials.uid;
  return fd;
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
