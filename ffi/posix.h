// What Linux's C library has and macOS's lacks, for the helper, the keeper and the shim alike.
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())

#define TEMP_FAILURE_RETRY(call)                                                                                       \
  ({                                                                                                                   \
    long outcome;                                                                                                      \
    do outcome = (call);                                                                                               \
    while (outcome < 0 && errno == EINTR);                                                                             \
    outcome;                                                                                                           \
  })

// Nothing is made close-on-exec at once there, so these ask for it afterwards.
#define SOCK_CLOEXEC 0
#define MSG_CMSG_CLOEXEC 0
static inline int closed_on_exec(int fd) {
  if (fd >= 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
  return fd;
}

static inline int private_pipe(int ends[2]) {
  if (pipe(ends) < 0) return -1;
  closed_on_exec(ends[0]), closed_on_exec(ends[1]);
  return 0;
}
#else
static inline int closed_on_exec(int fd) {
  return fd;
}

static inline int private_pipe(int ends[2]) {
  return pipe2(ends, O_CLOEXEC);
}
#endif
