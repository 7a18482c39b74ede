// Shared mappings, through which a file changes at no call.
#include "shim.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Until then mprotect, which allocators call often, is of no interest.
static volatile int has_read_only_mapping;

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
    if (!(access & PROT_WRITE)) has_read_only_mapping = 1;                                                             \
    return AS_CALL(#name, next(address, size, access, how, fd, at), .action = MAP, .target = DESCRIPTOR(fd),           \
                   .flags = access & PROT_WRITE ? WRITABLE : 0);                                                       \
  }
WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)

INTERPOSE(int, mprotect, (void *address, size_t size, int access)) {
  if (!has_read_only_mapping || !(access & PROT_WRITE)) return syscall(SYS_mprotect, address, size, access);
  return AS_CALL("mprotect", syscall(SYS_mprotect, address, size, access), .action = UNPROTECT,
                 .offset = (uintptr_t)address, .size = size);
}

INTERPOSE(int, msync, (void *address, size_t size, int how)) {
  __typeof__(&shim_msync) next = NEXT(msync);
  if (!(how & MS_SYNC)) return next(address, size, how);
  return AS_CALL("msync", next(address, size, how), .action = MSYNC, .offset = (uintptr_t)address, .size = size);
}
