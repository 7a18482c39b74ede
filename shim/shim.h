// The shim has two jobs. Under the kernel gate it only leaves a note on the stack that names the libc
// function, and makes no call of its own. Under `--observe wrappers` it is the gate.
#pragma once
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#define _GNU_SOURCE
#include "../ffi/posix.h"
#include "protocol.h"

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
  int channel, cancel_state, answer;
  sigset_t signals;
};
#define NOTE_MARK 0x5349444545594521u

int is_gate(void);
void call_begin(struct call *call);
void call_end(struct call *call, int64_t result);

#ifdef __APPLE__
// dyld sends every other image's calls of `name` to the wrapper, and the shim's own to the real function. The
// import is weak, since an older system may lack the function.
#define INTERPOSE(type, name, parameters)                                                                              \
  __attribute__((weak_import)) extern type real_##name parameters __asm__("_" #name);                                  \
  static type shim_##name parameters;                                                                                  \
  __attribute__((used, section("__DATA,__interpose"))) static void *pair_##name[] = {shim_##name, real_##name};        \
  static type shim_##name parameters
#define NEXT(name) real_##name

#define WRAP_WITH_64 WRAP
#define IS_HANDLE(flags) 0
#define IS_DESCRIPTOR_ITSELF(path, how) 0
#else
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

// On 64-bit systems the large-file name is the same function.
#define WRAP_WITH_64(type, name, ...) WRAP(type, name, __VA_ARGS__) WRAP(type, name##64, __VA_ARGS__)
#define IS_HANDLE(flags) ((flags)&O_PATH)
#define IS_DESCRIPTOR_ITSELF(path, how) ((how)&AT_EMPTY_PATH && !*(path))
#endif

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

static inline int can_change_file(int flags) {
  return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) && !IS_HANDLE(flags);
}

static inline int request_flags_of_open(int flags) {
  int exclusive = flags & O_CREAT && flags & O_EXCL;
  return (flags & O_NOFOLLOW || exclusive ? 0 : FOLLOWS) | (flags & O_TRUNC ? TRUNCATES : 0);
}

// The engine only takes note of a read, so the open itself runs outside the gate.
static inline void note_read(int dir, const char *path, int flags) {
  if (!path || flags & (O_WRONLY | O_TRUNC | O_DIRECTORY) || IS_HANDLE(flags)) return;
  (void)AS_CALL("open", 0, .action = READ, .target = {dir, path});
}

#define AS_OPEN(name, real, dir, path, how)                                                                            \
  (note_read(dir, path, how), can_change_file(how) ? AS_CALL(name, real, .action = OPEN, .target = {dir, path},        \
                                                             .flags = request_flags_of_open(how))                      \
                                                   : real)

#define WRITES(fd, at) .action = WRITE, .target = DESCRIPTOR(fd), .offset = at
enum { AT_POSITION = -1 };

#define OF_DESCRIPTOR .action = ATTRIBUTES, .target = DESCRIPTOR(fd)
#define OF_LINK .action = ATTRIBUTES, .target = PATH(path)
#define OF_PATH OF_LINK, .flags = FOLLOWS
#define OF_PATH_AT(how)                                                                                                \
  .action = ATTRIBUTES, .target = {dir, path && *path ? path : NULL}, .flags = how & AT_SYMLINK_NOFOLLOW ? 0 : FOLLOWS
