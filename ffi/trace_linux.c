// ptrace for the kernel gate: attach, report each stop, read, resume. All calls come from one thread.
#include "helper.h"
#include "stops_linux.h"
#include "turns_linux.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

// The same numbers as `Resume` in trace.ts.
enum resume { CONTINUE, TO_SYSCALL, LISTEN, DETACH, INTERRUPT };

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
  if (ticker.running) return 0;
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

static __thread struct round turns;

int awaits_turn(int tid) {
  return place_in_round(&turns, tid) >= 0;
}

EXPORT void se_trace_wait(struct stop *stop) {
  int status, tid = next_in_round(&turns, &status, TRACEES);
  if (!tid) tid = await_tracee(&status);
  *stop = (struct stop){.kind = tid == -ECHILD ? NONE_LEFT : TICK, .tid = tid};
  if (tid > 0) describe(stop, status);
}

EXPORT int se_trace_resume(int tid, enum resume how, int signal) {
  static const int requests[] = {PTRACE_CONT, PTRACE_SYSCALL, PTRACE_LISTEN, PTRACE_DETACH, PTRACE_INTERRUPT};
  return or_errno(ptrace(requests[how], tid, 0, (long)signal));
}

EXPORT int se_trace_set_result(int tid, int result, int skips) {
  return set_result(tid, result, skips);
}

// Exchanges `*value` with one of a stopped call's arguments, so that a second call puts it back.
EXPORT int se_trace_swap_argument(int tid, int index, uint64_t *value) {
  struct user_regs_struct r;
  if (get_registers(tid, &r) < 0) return -errno;
  uint64_t old = ARGUMENT(r, index);
  ARGUMENT(r, index) = *value, *value = old;
  return or_errno(ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){&r, sizeof r}));
}

// The same for a word of memory, even a read-only one.
EXPORT int se_trace_swap_word(int tid, double address, uint64_t *value) {
  errno = 0;
  long old = ptrace(PTRACE_PEEKDATA, tid, (uintptr_t)address, 0);
  if (errno || ptrace(PTRACE_POKEDATA, tid, (uintptr_t)address, *value) < 0) return -errno;
  *value = old;
  return 0;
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

// Returns how many blocks it read before the first that it could not.
EXPORT int se_read_blocks(int tid, const double *addresses, int count, void *out, int size) {
  struct iovec from[count], into = {out, (size_t)count * size};
  for (int i = 0; i < count; i++) from[i] = (struct iovec){(void *)(uintptr_t)addresses[i], size};
  ssize_t got = process_vm_readv(tid, &into, 1, from, count, 0);
  return got < 0 ? 0 : got / size;
}
