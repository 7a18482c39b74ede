// ptrace for the kernel gate: attach, report each stop, read, resume. All calls come from one thread.
#include "helper.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

// The same numbers as `Stop` and `Resume` in trace.ts.
enum stop_kind { TICK, NONE_LEFT, GONE, FILTERED, ENTRY, EXIT, SPAWNED, EXECUTED, SIGNAL, GROUP_STOP, PAUSED };
enum resume { CONTINUE, TO_SYSCALL, LISTEN, DETACH, INTERRUPT };

struct stop {
  int32_t kind, tid, detail, foreign; // detail: wait status, signal, thread id or call number
  uint64_t values[6];                 // a call's arguments, or its result
};

#if defined(__x86_64__)
#define NATIVE_ABI AUDIT_ARCH_X86_64
#define CALL_NUMBER(r) (r).orig_rax
#define ARGUMENTS(r) (r).rdi, (r).rsi, (r).rdx, (r).r10, (r).r8, (r).r9
#define RESULT(r) (r).rax
#define IS_ENTERING(r) ((long)(r).rax == -ENOSYS)
#define FRAME(r) (r).rip, (r).rsp, (r).rbp, 0
#elif defined(__aarch64__)
#define NATIVE_ABI AUDIT_ARCH_AARCH64
#define CALL_NUMBER(r) (r).regs[8]
#define ARGUMENTS(r) (r).regs[0], (r).regs[1], (r).regs[2], (r).regs[3], (r).regs[4], (r).regs[5]
#define RESULT(r) (r).regs[0]
#define IS_ENTERING(r) ((r).regs[7] == 0)
#define FRAME(r) (r).pc, (r).sp, (r).regs[29], (r).regs[30]
#endif

// Returns the size of the register set, which is smaller for a 32-bit thread.
static long get_registers(int tid, struct user_regs_struct *registers) {
  struct iovec into = {registers, sizeof *registers};
  return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into) < 0 ? -errno : (long)into.iov_len;
}

// For kernels before 5.3, and gVisor.
static void describe_from_registers(struct stop *stop, int filtered) {
  struct user_regs_struct r;
  long size = get_registers(stop->tid, &r);
  if (size < 0) return;
  stop->foreign = size != sizeof r;
  stop->kind = filtered ? FILTERED : IS_ENTERING(r) ? ENTRY : EXIT;
  stop->detail = CALL_NUMBER(r);
  memcpy(stop->values, (uint64_t[]){ARGUMENTS(r)}, sizeof stop->values);
  if (stop->kind == EXIT) stop->values[0] = RESULT(r);
}

static void describe_call(struct stop *stop, int filtered) {
  enum { GET_SYSCALL_INFO = 0x420e, INFO_EXIT = 2 };
  struct {
    uint8_t op, padding[3];
    uint32_t abi;
    uint64_t pc, sp, number_or_result, arguments[7];
  } info;
  if (ptrace((int)GET_SYSCALL_INFO, stop->tid, sizeof info, &info) < 0) {
    describe_from_registers(stop, filtered);
    return;
  }
  stop->foreign = info.abi != NATIVE_ABI;
  stop->kind = filtered ? FILTERED : info.op == INFO_EXIT ? EXIT : ENTRY;
  stop->detail = info.number_or_result;
  memcpy(stop->values, info.arguments, sizeof stop->values);
  if (stop->kind == EXIT) stop->values[0] = info.number_or_result;
}

// A thread killed while stopped can no longer be asked anything. It is left as a TICK, and GONE follows.
static void describe(struct stop *stop, int status) {
  int signal = WSTOPSIG(status), event = status >> 16;
  unsigned long other_tid;
  if (!WIFSTOPPED(status)) {
    stop->kind = GONE, stop->detail = status;
  } else if (signal == (SIGTRAP | 0x80) || event == PTRACE_EVENT_SECCOMP) {
    describe_call(stop, event == PTRACE_EVENT_SECCOMP);
  } else if (event == PTRACE_EVENT_STOP) {
    stop->kind = signal == SIGTRAP ? PAUSED : GROUP_STOP;
  } else if (!event) {
    stop->kind = SIGNAL, stop->detail = signal;
  } else if (ptrace(PTRACE_GETEVENTMSG, stop->tid, 0, &other_tid) == 0) {
    stop->kind = event == PTRACE_EVENT_EXEC ? EXECUTED : SPAWNED, stop->detail = other_tid;
  }
}

// waitpid has no time-out, so a second thread interrupts any wait that has lasted a whole tick.
struct ticker {
  pthread_mutex_t lock;
  pthread_cond_t stop;
  pthread_t thread, tracer;
  unsigned long waits;
  int running, waiting, signalled;
};
static __thread struct ticker ticker = {.lock = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};
#define TICK_SIGNAL (SIGRTMAX - 5)
enum { TICK_NANOSECONDS = 5000000 };

static void *tick(void *argument) {
  struct ticker *t = argument;
  pthread_mutex_lock(&t->lock);
  while (t->running) {
    unsigned long waits_before = t->waits;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    if (until.tv_nsec >= 1000000000) until.tv_sec++, until.tv_nsec -= 1000000000;
    pthread_cond_timedwait(&t->stop, &t->lock, &until);
    if (t->waiting && t->waits == waits_before) t->signalled = pthread_kill(t->tracer, TICK_SIGNAL) == 0;
  }
  pthread_mutex_unlock(&t->lock);
  return NULL;
}

static void set_waiting(int waiting) {
  pthread_mutex_lock(&ticker.lock);
  int signalled = ticker.signalled;
  ticker.waiting = waiting, ticker.signalled = 0, ticker.waits++;
  pthread_mutex_unlock(&ticker.lock);
  // Take a late signal here, not inside one of the runtime's own calls.
  if (signalled) sched_yield();
}

static void interrupt_wait(int signal) {
  (void)signal;
}

EXPORT void se_trace_end(void) {
  if (!ticker.running) return;
  pthread_mutex_lock(&ticker.lock);
  ticker.running = 0;
  pthread_cond_signal(&ticker.stop);
  pthread_mutex_unlock(&ticker.lock);
  pthread_join(ticker.thread, NULL);
}

// A contained tree has the seccomp filter, and dies with Sideeye.
EXPORT int se_trace_begin(int pid, int contained) {
  long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                 PTRACE_O_TRACEEXEC | (contained ? PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL : 0);
  if (ptrace(PTRACE_SEIZE, pid, 0, options) < 0) return -errno;
  sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
  sigset_t tick_signal;
  sigemptyset(&tick_signal);
  sigaddset(&tick_signal, TICK_SIGNAL);
  pthread_sigmask(SIG_UNBLOCK, &tick_signal, NULL);
  ticker.tracer = pthread_self(), ticker.running = 1;
  int error = pthread_create(&ticker.thread, NULL, tick, &ticker);
  if (error) ticker.running = 0;
  return -error;
}

// A tracee matches any wait, and __WCLONE matches no ordinary child, so the runtime keeps its own.
#define TRACEES (__WCLONE | __WNOTHREAD)

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ll + now.tv_nsec;
}

// Waking a sleeping core costs more than most calls take, so while stops come quickly this thread stays awake.
static int await_tracee(int *status) {
  enum { EAGER_NANOSECONDS = 60000 };
  static __thread int was_quick;
  int64_t until = nanoseconds() + EAGER_NANOSECONDS;
  int tid = 0;
  while (was_quick && !(tid = or_errno(waitpid(-1, status, TRACEES | WNOHANG))) && nanoseconds() < until) sched_yield();
  if (!tid) {
    set_waiting(1);
    tid = or_errno(waitpid(-1, status, TRACEES));
    set_waiting(0);
  }
  was_quick = nanoseconds() < until;
  return tid;
}

EXPORT void se_trace_wait(struct stop *stop) {
  int status, tid = await_tracee(&status);
  *stop = (struct stop){.kind = tid == -ECHILD ? NONE_LEFT : TICK, .tid = tid};
  if (tid > 0) describe(stop, status);
}

EXPORT int se_trace_resume(int tid, enum resume how, int signal) {
  static const int requests[] = {PTRACE_CONT, PTRACE_SYSCALL, PTRACE_LISTEN, PTRACE_DETACH, PTRACE_INTERRUPT};
  return or_errno(ptrace(requests[how], tid, 0, (long)signal));
}

// At an entry stop: the call does not run, and returns ENOSYS.
EXPORT int se_trace_deny(int tid) {
  struct user_regs_struct r;
  if (get_registers(tid, &r) < 0) return -errno;
  RESULT(r) = -ENOSYS;
#if defined(__x86_64__)
  CALL_NUMBER(r) = -1;
#else
  ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&(int){-1}, sizeof(int)});
#endif
  return or_errno(ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){&r, sizeof r}));
}

// Stores the program counter, stack pointer, frame pointer and link register.
EXPORT int se_trace_frame(int tid, double *out) {
  struct user_regs_struct r;
  if (get_registers(tid, &r) < 0) return -errno;
  memcpy(out, (double[]){FRAME(r)}, 4 * sizeof *out);
  return 0;
}

// Stops short at the first page that is not mapped.
EXPORT int se_read_memory(int tid, double address, void *out, int length) {
  struct iovec from = {(void *)(uintptr_t)address, length}, into = {out, length};
  int got = or_errno(process_vm_readv(tid, &into, 1, &from, 1, 0));
  if (got != -ENOSYS && got != -EPERM) return got;
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/mem", tid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -errno;
  got = or_errno(pread(fd, out, length, address));
  close(fd);
  return got == -EIO ? -EFAULT : got;
}
