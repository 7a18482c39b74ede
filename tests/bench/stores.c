// The benchmark's programs that store through a mapping, and the least that a tracer can do to see each store.
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 1 << 18, SIZE = WORDS * 8 };

static long must(long result) {
  if (result < 0) perror("stores"), exit(1);
  return result;
}

static char *map(int fd, size_t size) {
  return (char *)must((long)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

static int create(const char *path) {
  int fd = must(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));
  must(ftruncate(fd, SIZE));
  return fd;
}

// An odd `stride` reaches every word once.
static void store(char *table, long count, long stride) {
  for (long i = 0; i < count; i++) ((volatile uint64_t *)table)[i * stride % WORDS] = ~i;
}

// Fills a new file, and puts it safely in the place of the log.
static void publish(long count, long stride) {
  char *table = map(create("state/tmp"), SIZE);
  store(table, count, stride);
  must(msync(table, SIZE, MS_SYNC));
  must(rename("state/tmp", "state/log"));
  must(fsync(must(open("state", O_RDONLY))));
  puts("DONE");
}

static void append(long count, int maps_first) {
  int large = must(open("state/large", O_RDWR));
  if (maps_first) must(munmap(map(large, getpagesize()), getpagesize()));
  int log = must(open("state/log", O_WRONLY | O_APPEND));
  for (long i = 0; i < count; i++) must(write(log, "one more line\n", 14));
}

// The tracer has the child run this.
extern char call_instruction[];
#if defined(__x86_64__)
__asm__(".pushsection .text\ncall_instruction: syscall\nnop\n.popsection");
#define CALL(r, number, a, b, c) (r.rip = (long)call_instruction, r.rax = number, r.rdi = a, r.rsi = b, r.rdx = c)
#else
__asm__(".pushsection .text\n.balign 4\ncall_instruction: svc 0\nnop\n.popsection");
#define CALL(r, number, a, b, c)                                                                                       \
  (r.pc = (long)call_instruction, r.regs[8] = number, r.regs[0] = a, r.regs[1] = b, r.regs[2] = c)
#endif

static void step(pid_t child) {
  must(ptrace(PTRACE_SINGLESTEP, child, 0, 0));
  must(waitpid(child, NULL, 0));
}

static void protect(pid_t child, long page, int access) {
  struct user_regs_struct saved, call;
  must(ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){&saved, sizeof saved}));
  call = saved;
  CALL(call, SYS_mprotect, page, getpagesize(), access);
  must(ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &(struct iovec){&call, sizeof call}));
  step(child);
  must(ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &(struct iovec){&saved, sizeof saved}));
}

// At each fault: unprotect the page, step, protect it again. Fails unless it saw every store.
static int trace_barely(long count) {
  char *table = map(create("state/tmp"), SIZE);
  pid_t child = must(fork());
  if (!child) {
    must(ptrace(PTRACE_TRACEME, 0, 0, 0));
    must(mprotect(table, SIZE, PROT_READ));
    store(table, count, 1);
    _exit(0);
  }
  for (int status; must(waitpid(child, &status, 0)) && WIFSTOPPED(status); count--) {
    siginfo_t fault;
    must(ptrace(PTRACE_GETSIGINFO, child, 0, &fault));
    long page = (long)fault.si_addr & -getpagesize();
    protect(child, page, PROT_READ | PROT_WRITE);
    step(child);
    protect(child, page, PROT_READ);
    must(ptrace(PTRACE_CONT, child, 0, 0));
  }
  return count != 0;
}

int main(int count, char **words) {
  if (count < 3) return 2;
  const char *name = words[1];
  long amount = atol(words[2]), option = count > 3 ? atol(words[3]) : 1;
  if (!strcmp(name, "publish")) return publish(amount, option), 0;
  if (!strcmp(name, "overwrite")) return store(map(must(open("state/large", O_RDWR)), SIZE), amount, option), 0;
  if (!strcmp(name, "append")) return append(amount, option), 0;
  if (!strcmp(name, "trace")) return trace_barely(amount);
  return 2;
}
