// Shared mappings, through which a file changes at no call.
#ifdef __APPLE__
#include "shim.h"

#include <sys/mman.h>

// Until then mprotect, which allocators call often, is of no interest.
static volatile int has_read_only_mapping;

INTERPOSE(void *, mmap, (void *address, size_t size, int access, int how, int fd, off_t at)) {
  if (!(how & MAP_SHARED) || how & MAP_ANON) return NEXT(mmap)(address, size, access, how, fd, at);
  // Only a descriptor that is open for writing lets the mapping become writable.
  if (!(access & PROT_WRITE) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR) has_read_only_mapping = 1;
  return AS_CALL("mmap", NEXT(mmap)(address, size, access, how, fd, at), .action = MAP, .target = DESCRIPTOR(fd),
                 .flags = access & PROT_WRITE ? WRITABLE : 0);
}

INTERPOSE(int, mprotect, (void *address, size_t size, int access)) {
  if (!has_read_only_mapping || !(access & PROT_WRITE)) return NEXT(mprotect)(address, size, access);
  return AS_CALL("mprotect", NEXT(mprotect)(address, size, access), .action = UNPROTECT, .offset = (uintptr_t)address,
                 .size = size);
}
#endif
