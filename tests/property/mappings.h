// The interpreter's operations on mappings, and its means to die between two instructions with no tracer.
#include <setjmp.h>
#include <stdint.h>

enum { PAGE = 4096, LONGEST_COPY = 1024 };

// Each slot has addresses that nothing else uses, so a store to a part that is unmapped faults in every run.
static char *area(long slot) {
  return (char *)(1l << 37) + slot % SLOTS * (1l << 24);
}

static char *address(const struct step *step) {
  return area(step->slot) + step->offset;
}

static sigjmp_buf after_fault;

static void on_fault(int signal) {
  siglongjmp(after_fault, signal);
}

// While `changes_left` is set, the bytes of a copy are looked at after each instruction.
static struct {
  long changes_left, length;
  char *start, seen[LONGEST_COPY];
} watch;

// Through the kernel and by the page, since either page may be unreadable.
static int has_changed(void) {
  char now[LONGEST_COPY] = {0};
  for (long at = 0, size; at < watch.length; at += size) {
    size = PAGE - (long)(watch.start + at) % PAGE;
    if (size > watch.length - at) size = watch.length - at;
    process_vm_readv(getpid(), &(struct iovec){now + at, size}, 1, &(struct iovec){watch.start + at, size}, 1, 0);
  }
  int differs = memcmp(now, watch.seen, sizeof now) != 0;
  memcpy(watch.seen, now, sizeof now);
  return differs;
}

static void after_instruction(int signal) {
  (void)signal;
  if (has_changed() && !--watch.changes_left) raise(SIGKILL);
}

#if defined(__x86_64__)
// With the trap flag, the processor raises SIGTRAP after each instruction, and after each element of a `rep`.
#define CHANGE_FLAGS(how)                                                                                              \
  __asm__ volatile("sub $128, %%rsp; pushf; " how ", (%%rsp); popf; add $128, %%rsp" ::: "memory")

static long copy_into_mapping(const struct step *step) {
  char *to = address(step), *from = pattern(step);
  long length = step->length, words = length / 8;
  int is_memcpy = !strcmp(step->name, "memcpy"), is_memset = !strcmp(step->name, "memset");
  int is_movs = !strcmp(step->name, "movs");
  if (watch.changes_left) {
    watch.start = to, watch.length = length, has_changed();
    CHANGE_FLAGS("orq $0x100");
  }
  if (is_memcpy)
    memcpy(to, from, length);
  else if (is_memset)
    memset(to, *from, length);
  else if (is_movs)
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length)::"memory");
  else
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(*(uint64_t *)from) : "memory");
  CHANGE_FLAGS("andq $~0x100");
  return 0;
}
#else
// A program cannot step itself here, so it copies byte by byte.
static long copy_into_mapping(const struct step *step) {
  char *from = pattern(step);
  if (watch.changes_left) watch.start = address(step), watch.length = step->length, has_changed();
  for (long at = 0; at < step->length; at++) {
    ((volatile char *)address(step))[at] = from[at];
    if (watch.changes_left) after_instruction(0);
  }
  return 0;
}
#endif

static long store_word(const struct step *step) {
  typedef uint64_t unaligned __attribute__((aligned(1)));
  static const uint64_t words[] = {0, 0x7878787878787878, 0x0102030405060708, 0xff000000000000ff};
  return *(volatile unaligned *)address(step) = words[step->variant];
}

static long map_file(const struct step *step) {
  static const int flags[] = {MAP_SHARED, MAP_SHARED, MAP_SHARED, MAP_PRIVATE};
  int access = step->variant == 2 ? PROT_READ : PROT_READ | PROT_WRITE, fd = fds[(step->slot + step->variant) % SLOTS];
  return (long)mmap(area(step->slot), step->length, access, flags[step->variant] | MAP_FIXED, fd, step->offset);
}

// Resizes it where it is, moves it to the next slot, or maps it there a second time.
static long remap(const struct step *step) {
  long old_length = step->variant == 3 ? 0 : step->offset + PAGE;
  int flags = step->variant ? MREMAP_MAYMOVE | MREMAP_FIXED : 0;
  return (long)mremap(area(step->slot), old_length, step->length, flags, area(step->slot + 1));
}

static long protect(const struct step *step) {
  static const int access[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_READ | PROT_WRITE, PROT_NONE};
  return mprotect(address(step), step->length, access[step->variant]);
}

static long read_into_mapping(const struct step *step) {
  int ends[2];
  require(!pipe(ends) && write(ends[1], pattern(step), step->length) == step->length, "pipe");
  close(ends[1]);
  long half = step->length / 2;
  struct iovec parts[] = {{address(step) + half, step->length - half}, {address(step), half}};
  long result = step->variant % 2 ? readv(ends[0], parts, 2) : read(ends[0], address(step), step->length);
  close(ends[0]);
  return result;
}

static long store_in_child(const struct step *step) {
  pid_t child = fork();
  if (child) return waitpid(child, NULL, 0);
  if (!sigsetjmp(after_fault, 1)) store_word(step);
  munmap(area(step->slot), PAGE);
  _exit(0);
}

// The child goes on with the program, and its parent ends as it does.
static long go_on_in_child(void) {
  pid_t child = fork();
  int status;
  if (!child) return 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  if (WIFSIGNALED(status)) raise(WTERMSIG(status));
  _exit(WEXITSTATUS(status));
}

static void unmap_all(void) {
  munmap(area(0), SLOTS * (area(1) - area(0)));
}
