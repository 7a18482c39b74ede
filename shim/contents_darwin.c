// macOS's own calls that change a file's bytes, or make them durable. stdio writes through write$NOCANCEL.
#ifdef __APPLE__
#include "shim.h"

#include <stdarg.h>
#include <sys/uio.h>

WRAP(ssize_t, write$NOCANCEL, (int fd, const void *bytes, size_t size), (fd, bytes, size), WRITES(fd, AT_POSITION))
WRAP(ssize_t, writev$NOCANCEL, (int fd, const struct iovec *parts, int count), (fd, parts, count),
     WRITES(fd, AT_POSITION))
WRAP(ssize_t, pwrite$NOCANCEL, (int fd, const void *bytes, size_t size, off_t at), (fd, bytes, size, at),
     WRITES(fd, at))
WRAP(ssize_t, pwritev$NOCANCEL, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at),
     WRITES(fd, at))
WRAP(int, fsync$NOCANCEL, (int fd), (fd), .action = FSYNC, .target = DESCRIPTOR(fd))

WRAP(ssize_t, guarded_write_np, (int fd, const void *guard, const void *bytes, size_t size), (fd, guard, bytes, size),
     WRITES(fd, AT_POSITION))
WRAP(ssize_t, guarded_writev_np, (int fd, const void *guard, const struct iovec *parts, int count),
     (fd, guard, parts, count), WRITES(fd, AT_POSITION))
WRAP(ssize_t, guarded_pwrite_np, (int fd, const void *guard, const void *bytes, size_t size, off_t at),
     (fd, guard, bytes, size, at), WRITES(fd, at))

#define AS_COMMAND(command, ...)                                                                                       \
  case command: return AS_CALL(#command, next(fd, command, argument), .target = DESCRIPTOR(fd), __VA_ARGS__)

static int control(int (*next)(int, int, ...), int fd, int command, void *argument) {
  switch (command) {
    AS_COMMAND(F_FULLFSYNC, .action = FSYNC);
    AS_COMMAND(F_BARRIERFSYNC, .action = FSYNC);
    AS_COMMAND(F_PREALLOCATE, .action = RESIZE);
    AS_COMMAND(F_SETSIZE, .action = RESIZE);
    AS_COMMAND(F_PUNCHHOLE, .action = REWORK, .flags = TRUNCATES);
    AS_COMMAND(F_TRIM_ACTIVE_FILE, .action = REWORK, .flags = TRUNCATES);
  }
  return next(fd, command, argument);
}

// An int, a pointer or nothing: each fits the one slot that is passed on.
#define WRAP_FCNTL(name)                                                                                               \
  INTERPOSE(int, name, (int fd, int command, ...)) {                                                                   \
    va_list rest;                                                                                                      \
    va_start(rest, command);                                                                                           \
    void *argument = va_arg(rest, void *);                                                                             \
    va_end(rest);                                                                                                      \
    return control(NEXT(name), fd, command, argument);                                                                 \
  }
WRAP_FCNTL(fcntl)
WRAP_FCNTL(fcntl$NOCANCEL)
#endif
