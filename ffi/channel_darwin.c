#include "helper.h"

#include <sys/un.h>

// Stores the peer's process id and user id.
EXPORT int se_channel_accept(int listener, int32_t *peer) {
  int fd = closed_on_exec(RETRYING(accept(listener, NULL, NULL)));
  if (fd < 0) return fd;
  // It has inherited the listener's O_NONBLOCK.
  fcntl(fd, F_SETFL, 0);
  pid_t pid = 0;
  uid_t user = -1;
  gid_t group;
  getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, &pid, &(socklen_t){sizeof pid});
  getpeereid(fd, &user, &group);
  peer[0] = pid, peer[1] = user;
  return fd;
}
