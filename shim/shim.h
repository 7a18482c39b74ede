// The shim has two jobs. Under the kernel gate it only leaves a note on the stack that names the libc
// function, and makes no call of its own. Under `--observe wrappers` it is the gate.
#pragma once
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#define _GNU_SOURCE
#include "protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

// A descriptor, or a path that starts at one.
struct target {
  int fd;
  const char *path;
};
#define DESCRIPTOR(fd)                                                                                                 \
  { fd, NULL }
#define PATH(path)                                                                                                     \
  { AT_FDCWD, path }

struct call {
  // NOTE_MARK mixed with its own address while the call lasts, so a copy or a leftover never matches.
  volatile uint64_t mark;
  char function[NAME_SIZE];
  enum action action;
  int flags;
  struct target target, second;
  int64_t offset, size;
  int channel, cancel_state;
  sigset_t signals;
};
#define NOTE_MARK 0x5349444545594521u

int is_gate(void);
void call_begin(struct call *call);
void call_end(struct call *call, int64_t result);
void *next_function(const char *name, void **cache);
int gated_open(const char *function, int dir, const char *path, int flags, mode_t mode);

// The function that this one stands in front of.
#define NEXT(name)                                                                                                     \
  ({                                                                                                                   \
    static void *cache;                                                                                                \
    (__typeof__(&shim_##name))next_function(#name, &cache);                                                            \
  })

// Declared under another C name, so that libc's headers, whose prototypes vary, never conflict.
#define INTERPOSE(type, name, parameters)                                                                              \
  __attribute__((visibility("default"))) type shim_##name parameters __asm__(#name);                                   \
  type shim_##name parameters

// Evaluates `real` as one call, described by the fields that follow.
#define AS_CALL(name, real, ...)                                                                                       \
  ({                                                                                                                   \
    struct call call = {.function = name, __VA_ARGS__};                                                                \
    call_begin(&call);                                                                                                 \
    __typeof__(real) result = real;                                                                                    \
    call_end(&call, (int64_t)result);                                                                                  \
    result;                                                                                                            \
  })

// `arguments` is the parameter list again, without types.
#define WRAP(type, name, parameters, arguments, ...)                                                                   \
  INTERPOSE(type, name, parameters) {                                                                                  \
    __typeof__(&shim_##name) next = NEXT(name);                                                                        \
    return AS_CALL(#name, next arguments, __VA_ARGS__);                                                                \
  }

// On 64-bit systems the large-file name is the same function.
#define WRAP_WITH_64(type, name, ...) WRAP(type, name, __VA_ARGS__) WRAP(type, name##64, __VA_ARGS__)

static inline int can_change_file(int flags) {
  return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) && !(flags & O_PATH);
}

static inline int request_flags_of_open(int flags) {
  int exclusive = flags & O_CREAT && flags & O_EXCL;
  return (flags & O_NOFOLLOW || exclusive ? 0 : FOLLOWS) | (flags & O_CREAT ? CREATES : 0) |
         (flags & O_TRUNC ? TRUNCATES : 0) | ((flags & O_TMPFILE) == O_TMPFILE ? UNNAMED : 0);
}
