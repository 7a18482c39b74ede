// Linux's own calls that change a file's bytes, or make them durable.
#include "shim.h"

#include <linux/fs.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int request_flags_of_write(int how) {
  return (how & RWF_SYNC ? SYNCS_ALL : 0) | (how & RWF_DSYNC ? SYNCS_DATA : 0);
}

#define WRAP_PWRITEV2(name)                                                                                            \
  WRAP(ssize_t, name, (int fd, const struct iovec *parts, int count, off_t at, int how), (fd, parts, count, at, how),  \
       WRITES(fd, at), .flags = request_flags_of_write(how))
WRAP_PWRITEV2(pwritev2)
WRAP_PWRITEV2(pwritev64v2)

WRAP_WITH_64(ssize_t, sendfile, (int fd, int source, off_t *from, size_t size), (fd, source, from, size),
             WRITES(fd, AT_POSITION))

// Waits outside the gate: the pipe's writer may need the gate before it can send anything. tee takes nothing from
// the pipe, and meets a signal just as splice would. Returns false where one interrupted it.
static int await_bytes(int source, int fd, unsigned how) {
  int saved = errno, sink[2];
  struct stat status;
  int is_gated = is_gate() && fstat(fd, &status) == 0 && S_ISREG(status.st_mode), is_interrupted = 0;
  if (is_gated && pipe2(sink, O_CLOEXEC) == 0) {
    is_interrupted = tee(source, sink[1], 1, how) < 0 && errno == EINTR;
    close(sink[0]), close(sink[1]);
  }
  errno = is_interrupted ? EINTR : saved;
  return !is_interrupted;
}

INTERPOSE(ssize_t, splice, (int source, off_t *from, int fd, off_t *at, size_t size, unsigned how)) {
  __typeof__(&shim_splice) next = NEXT(splice);
  if (size && !await_bytes(source, fd, how)) return -1;
  return AS_CALL("splice", next(source, from, fd, at, size, how), WRITES(fd, at ? *at : AT_POSITION));
}

WRAP(ssize_t, copy_file_range, (int source, off_t *from, int fd, off_t *at, size_t size, unsigned how),
     (source, from, fd, at, size, how), WRITES(fd, at ? *at : AT_POSITION))

WRAP_WITH_64(int, posix_fallocate, (int fd, off_t at, off_t size), (fd, at, size), .action = RESIZE,
             .target = DESCRIPTOR(fd), .offset = at, .size = size, .flags = PREALLOCATES)
WRAP_WITH_64(int, fallocate, (int fd, int how, off_t at, off_t size), (fd, how, at, size),
             .action = how & ~FALLOC_FL_KEEP_SIZE ? REWORK : RESIZE, .target = DESCRIPTOR(fd), .offset = at,
             .size = size,
             .flags = TRUNCATES | (how & ~(FALLOC_FL_KEEP_SIZE | FALLOC_FL_ZERO_RANGE) ? 0 : PREALLOCATES))

WRAP(int, syncfs, (int fd), (fd), .action = SYNCFS, .target = DESCRIPTOR(fd))
WRAP(int, sync_file_range, (int fd, off_t at, off_t size, unsigned how), (fd, at, size, how), .action = SYNC_RANGE,
     .target = DESCRIPTOR(fd))

INTERPOSE(int, ioctl, (int fd, unsigned long request, ...)) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  __typeof__(&shim_ioctl) next = NEXT(ioctl);
  if ((unsigned)request != FICLONE && (unsigned)request != FICLONERANGE) return next(fd, request, argument);
  return AS_CALL("ioctl", next(fd, request, argument), .action = REWORK, .target = DESCRIPTOR(fd));
}
