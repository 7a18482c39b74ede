// Calls that change a file's bytes, or make them durable.
#include "shim.h"

#include <linux/fs.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define WRITES(fd, at) .action = WRITE, .target = DESCRIPTOR(fd), .offset = at
enum { AT_POSITION = -1 };

WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size), WRITES(fd, AT_POSITION))
WRAP(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count), WRITES(fd, AT_POSITION))
WRAP_WITH_64(ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t at), (fd, bytes, size, at), WRITES(fd, at))
WRAP_WITH_64(ssize_t, pwritev, (int fd, const struct iovec *parts, int count, off_t at), (fd, parts, count, at),
             WRITES(fd, at))

#define WRAP_PWRITEV2(name)                                                                                            \
  WRAP(ssize_t, name, (int fd, const struct iovec *parts, int count, off_t at, int how), (fd, parts, count, at, how),  \
       WRITES(fd, at), .flags = how & RWF_APPEND ? APPENDS : 0)
WRAP_PWRITEV2(pwritev2)
WRAP_PWRITEV2(pwritev64v2)

// Waits outside the gate: the source's writer may need the gate before it can send anything.
static int when_readable(int source, int fd) {
  int saved = errno;
  struct stat status;
  if (is_gate() && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !(fcntl(source, F_GETFL) & O_NONBLOCK))
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){source, POLLIN, 0}, 1, -1));
  errno = saved;
  return fd;
}

WRAP_WITH_64(ssize_t, sendfile, (int fd, int source, off_t *from, size_t size), (fd, source, from, size),
             WRITES(when_readable(source, fd), AT_POSITION))
WRAP(ssize_t, splice, (int source, off_t *from, int fd, off_t *at, size_t size, unsigned how),
     (source, from, fd, at, size, how),
     WRITES(how &SPLICE_F_NONBLOCK ? fd : when_readable(source, fd), at ? *at : AT_POSITION))
WRAP(ssize_t, copy_file_range, (int source, off_t *from, int fd, off_t *at, size_t size, unsigned how),
     (source, from, fd, at, size, how), WRITES(fd, at ? *at : AT_POSITION))

WRAP_WITH_64(int, truncate, (const char *path, off_t size), (path, size), .action = RESIZE, .target = PATH(path),
             .flags = FOLLOWS)
WRAP_WITH_64(int, ftruncate, (int fd, off_t size), (fd, size), .action = RESIZE, .target = DESCRIPTOR(fd))
WRAP_WITH_64(int, posix_fallocate, (int fd, off_t at, off_t size), (fd, at, size), .action = RESIZE,
             .target = DESCRIPTOR(fd))
WRAP_WITH_64(int, fallocate, (int fd, int how, off_t at, off_t size), (fd, how, at, size),
             .action = how & ~FALLOC_FL_KEEP_SIZE ? REWORK : RESIZE, .target = DESCRIPTOR(fd), .offset = at,
             .flags = TRUNCATES)

WRAP(int, fsync, (int fd), (fd), .action = FSYNC, .target = DESCRIPTOR(fd))
WRAP(int, fdatasync, (int fd), (fd), .action = FSYNC, .target = DESCRIPTOR(fd))

INTERPOSE(int, ioctl, (int fd, unsigned long request, ...)) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  __typeof__(&shim_ioctl) next = NEXT(ioctl);
  if ((unsigned)request != FICLONE && (unsigned)request != FICLONERANGE) return next(fd, request, argument);
  return AS_CALL("ioctl", next(fd, request, argument), .action = REWORK, .target = DESCRIPTOR(fd));
}

// An allocator maps memory before dlsym, which allocates, can work.
static int is_loaded;
__attribute__((constructor)) static void note_loaded(void) {
  is_loaded = 1;
}

#define WRAP_MMAP(name)                                                                                                \
  INTERPOSE(void *, name, (void *address, size_t size, int access, int how, int fd, off_t at)) {                       \
    static __thread __attribute__((tls_model("initial-exec"))) volatile int looking_up;                                \
    if (!is_loaded || looking_up) return (void *)syscall(SYS_mmap, address, size, access, how, fd, at);                \
    looking_up = 1;                                                                                                    \
    __typeof__(&shim_##name) next = NEXT(name);                                                                        \
    looking_up = 0;                                                                                                    \
    if (!(how & MAP_SHARED) || how & MAP_ANONYMOUS) return next(address, size, access, how, fd, at);                   \
    return AS_CALL(#name, next(address, size, access, how, fd, at), .action = MAP, .target = DESCRIPTOR(fd),           \
                   .flags = access & PROT_WRITE ? WRITABLE : 0);                                                       \
  }
WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)
