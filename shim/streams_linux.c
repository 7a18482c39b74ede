// stdio opens and writes from inside libc, past every wrapper.
#include "shim.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Returns O_RDONLY for a mode that cannot change a file.
static int open_flags_of(const char *mode) {
  int flags = *mode == 'w' ? O_WRONLY | O_CREAT | O_TRUNC : *mode == 'a' ? O_WRONLY | O_CREAT | O_APPEND : O_RDONLY;
  if (!flags && *mode != 'r') return O_RDONLY;
  for (const char *letter = mode + 1; *letter && *letter != ','; letter++) {
    if (*letter == '+') flags = (flags & ~O_ACCMODE) | O_RDWR;
    if (*letter == 'x') flags |= O_EXCL;
    if (*letter == 'e') flags |= O_CLOEXEC;
  }
  return flags & O_ACCMODE ? flags : O_RDONLY;
}

// fopen takes the lock on the list of streams. A thread in fflush(NULL) holds that lock while it waits
// for the gate, so the stream is made after the gate is given back.
static FILE *open_then_stream(const char *path, const char *mode, int flags) {
  int fd = gated_open("fopen", AT_FDCWD, path, flags, 0666);
  if (fd < 0) return NULL;
  if (flags & O_APPEND && flags & O_WRONLY) lseek(fd, 0, SEEK_END);
  FILE *stream = fdopen(fd, mode);
  if (!stream) close(fd);
  return stream;
}

#define AS_STREAM_OPEN(name, real, ...)                                                                                \
  ({                                                                                                                   \
    FILE *opened;                                                                                                      \
    (void)AS_CALL(name, (opened = real) ? fileno(opened) : -1, .action = OPEN, .flags = request_flags_of_open(flags),  \
                  __VA_ARGS__);                                                                                        \
    opened;                                                                                                            \
  })

// freopen takes the stream's lock before the gate, in the order that a flush does.
#define WRAP_STREAM_OPENS(name, reopen_name)                                                                           \
  INTERPOSE(FILE *, name, (const char *path, const char *mode)) {                                                      \
    __typeof__(&shim_##name) next = NEXT(name);                                                                        \
    int flags = open_flags_of(mode);                                                                                   \
    note_read(AT_FDCWD, path, flags);                                                                                  \
    if (flags == O_RDONLY) return next(path, mode);                                                                    \
    if (is_gate() && !strchr(mode, ',')) return open_then_stream(path, mode, flags);                                   \
    return AS_STREAM_OPEN("fopen", next(path, mode), .target = PATH(path));                                            \
  }                                                                                                                    \
  INTERPOSE(FILE *, reopen_name, (const char *path, const char *mode, FILE *stream)) {                                 \
    __typeof__(&shim_##reopen_name) next = NEXT(reopen_name);                                                          \
    int flags = open_flags_of(mode);                                                                                   \
    note_read(AT_FDCWD, path, flags);                                                                                  \
    if (flags == O_RDONLY) return next(path, mode, stream);                                                            \
    flockfile(stream);                                                                                                 \
    if (is_gate()) fflush(stream);                                                                                     \
    FILE *reopened =                                                                                                   \
        AS_STREAM_OPEN("freopen", next(path, mode, stream), .target = {path ? AT_FDCWD : fileno(stream), path});       \
    funlockfile(stream);                                                                                               \
    return reopened;                                                                                                   \
  }
WRAP_STREAM_OPENS(fopen, freopen)
WRAP_STREAM_OPENS(fopen64, freopen64)

typedef ssize_t stream_writer(FILE *, const void *, ssize_t);
static stream_writer *write_stream;

static ssize_t write_stream_gated(FILE *stream, const void *bytes, ssize_t size) {
  return AS_CALL("stdio", write_stream(stream, bytes, size), .action = WRITE,
                 .target = DESCRIPTOR(fileno_unlocked(stream)), .offset = -1);
}

static int find_read_only_range(struct dl_phdr_info *module, size_t size, void *address) {
  (void)size;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
    if (part->p_type == PT_GNU_RELRO && (uintptr_t)address - module->dlpi_addr - part->p_vaddr < part->p_memsz)
      return 1;
  return 0;
}

static void redirect_writes(const char *table_name) {
  enum { TABLE_SLOTS = 21 };
  stream_writer **table = dlsym(RTLD_NEXT, table_name);
  for (int i = 0; table && i < TABLE_SLOTS; i++) {
    if (table[i] != write_stream) continue;
    uintptr_t page_size = getpagesize();
    void *page = (void *)((uintptr_t)&table[i] & -page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) < 0) return;
    table[i] = write_stream_gated;
    if (dl_iterate_phdr(find_read_only_range, (char *)page + page_size - 1)) mprotect(page, page_size, PROT_READ);
  }
}

// Every flush, from a full buffer, fflush, fclose or exit, goes through one slot of glibc's stream tables.
__attribute__((constructor)) static void gate_flushes(void) {
  if (!is_gate() || !(write_stream = (stream_writer *)dlsym(RTLD_NEXT, "_IO_file_write"))) return;
  redirect_writes("_IO_file_jumps");
  redirect_writes("_IO_wfile_jumps");
}
