#include "helper.h"

// Stores the peer's process id and user id.
EXPORT int se_channel_accept(int listener, int32_t *peer) {
  int fd = RETRYING(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
  struct ucred credentials = {.pid = 0, .uid = -1};
  if (fd >= 0) getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
  peer[0] = credentials.pid, peer[1] = credentials.uid;
  return fd;
}
