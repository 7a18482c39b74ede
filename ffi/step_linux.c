// Makes one stopped thread do one thing, and waits for it alone: an instruction, or a call on Sideeye's behalf.
#include "helper.h"
#include "stops_linux.h"

#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#define PC(r) (r).rip
#define NUMBER_TO_CALL(r) (r).rax
enum { CALL_INSTRUCTION_SIZE = 2 };
#else
#define PC(r) (r).pc
#define NUMBER_TO_CALL(r) (r).regs[8]
enum { CALL_INSTRUCTION_SIZE = 4 };
#endif

EXPORT int se_read_memory(int tid, double address, void *out, int length);
// Whether the tracer has taken its stop and not yet reported it. No wait shows such a stop again.
int awaits_turn(int tid);

#define BIT(signal) (1ull << ((signal)-1))
// The kernel resets the handler of one of these that is blocked when an instruction raises it.
#define RAISED (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGTRAP) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGSYS))

static int set_registers(int tid, struct user_regs_struct *r) {
  return or_errno(ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){r, sizeof *r}));
}

// Returns a wait status, or 0 where there is none yet. The end of a thread is left for the tracer's own wait.
static int wait_for(int tid, int flags) {
  siginfo_t info = {0};
  int status = 0x7f, error = RETRYING(waitid(P_PID, tid, &info, WSTOPPED | __WALL | WNOWAIT | flags));
  if (error || !info.si_pid) return error;
  // gVisor's waitid does not say which stop it is.
  if (!(flags & WNOWAIT) && waitpid(tid, &status, __WALL | WNOHANG) != tid) return -ESRCH;
  return WIFSTOPPED(status) ? status : -ESRCH;
}

// As in the tracer's own wait, staying awake for a moment is quicker than being woken.
static int await_stop(int tid) {
  for (int tries = 0, status; tries < 64; tries++, sched_yield())
    if ((status = wait_for(tid, WNOHANG))) return status;
  return wait_for(tid, 0);
}

// From a stop outside any call, runs until an instruction raises a signal, and returns that. Others stay pending.
static int run(int tid, int request) {
  uint64_t mask;
  if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) < 0) return -errno;
  ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &(uint64_t){~RAISED});
  int signal = 0, is_group_stopped = 0, event;
  do {
    if (ptrace(request, tid, 0, (long)signal) < 0) return -errno;
    int status = await_stop(tid);
    if (status < 0) return status;
    event = status >> 16, signal = event ? 0 : WSTOPSIG(status);
    is_group_stopped |= event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
  } while (event || signal == SIGSTOP);
  // It then reports the group stop again, once it is let go.
  if (is_group_stopped) ptrace(PTRACE_INTERRUPT, tid, 0, 0);
  ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
  return signal;
}

// The same number as `UNFINISHED` in step.ts, and above every signal.
enum { UNFINISHED = 256 };

#if defined(__x86_64__)
struct repeat {
  int size, element, is_move;
};

// Whether the next instruction is a `rep movs` or a `rep stos` that goes upwards.
static int decode_repeat(int tid, const struct user_regs_struct *r, struct repeat *repeat) {
  enum { DIRECTION_FLAG = 0x400 };
  uint64_t code = ptrace(PTRACE_PEEKTEXT, tid, r->rip, 0);
  int repeats = 0, element = 4, size = 1, byte;
  for (; (byte = code & 0xff) == 0xf3 || byte == 0x66 || byte >> 4 == 4; code >>= 8, size++)
    repeats |= byte == 0xf3, element = byte >= 0x48 && byte <= 0x4f ? 8 : byte == 0x66 ? 2 : element;
  *repeat = (struct repeat){size, byte & 1 ? element : 1, (byte & 0xfe) == 0xa4};
  return repeats && (repeat->is_move || (byte & 0xfe) == 0xaa) && !(r->eflags & DIRECTION_FLAG);
}

// How many elements take it past the first byte that it changes, and on to a multiple of `piece`, within one page.
static uint64_t elements_to_run(int tid, const struct user_regs_struct *r, struct repeat repeat, int piece) {
  enum { PAGE = 4096 };
  uint8_t now[PAGE], next[PAGE];
  int size = PAGE - r->rdi % PAGE, same = 0;
  if (r->rcx < (uint64_t)size / repeat.element) size = r->rcx * repeat.element;
  size = se_read_memory(tid, r->rdi, now, size);
  if (repeat.is_move && size > 0) size = se_read_memory(tid, r->rsi, next, size);
  for (int at = 0; at < size && !repeat.is_move; at++) next[at] = r->rax >> 8 * (at % repeat.element);
  while (same < size && now[same] == next[same]) same++;
  int end = same + piece - (r->rdi + same) % piece, count = (end + repeat.element - 1) / repeat.element;
  return size <= 0 ? 0 : count < size / repeat.element ? count : size / repeat.element;
}

// Runs `count` elements at full speed, to a breakpoint behind the instruction.
static int run_elements(int tid, struct user_regs_struct r, int size, uint64_t count) {
  enum { INT3 = 0xcc };
  uint64_t pc = r.rip, later = r.rcx - count, next = ptrace(PTRACE_PEEKTEXT, tid, pc + size, 0);
  if (ptrace(PTRACE_POKETEXT, tid, pc + size, (next & ~0xffull) | INT3) < 0) return run(tid, PTRACE_SINGLESTEP);
  r.rcx = count, set_registers(tid, &r);
  int signal = run(tid, PTRACE_CONT);
  if (get_registers(tid, &r) > 0) r.rcx += later, r.rip = r.rcx ? pc : pc + size, set_registers(tid, &r);
  ptrace(PTRACE_POKETEXT, tid, pc + size, next);
  return signal;
}
#endif

// Returns 0 where the instruction has run, UNFINISHED where it has in part, or else the signal that it raised.
EXPORT int se_step_instruction(int tid, int piece) {
#if defined(__x86_64__)
  struct user_regs_struct r, after;
  struct repeat repeat;
  if (get_registers(tid, &r) < 0) return -errno;
  if (decode_repeat(tid, &r, &repeat)) {
    uint64_t count = elements_to_run(tid, &r, repeat, piece);
    int signal = count > 1 ? run_elements(tid, r, repeat.size, count) : run(tid, PTRACE_SINGLESTEP);
    if (signal != SIGTRAP) return signal;
    return get_registers(tid, &after) > 0 && after.rcx ? UNFINISHED : 0;
  }
#endif
  (void)piece;
  int signal = run(tid, PTRACE_SINGLESTEP);
  return signal == SIGTRAP ? 0 : signal;
}

// `call_end` is the address behind a system call instruction. The filter lets a call with `pass` through.
EXPORT int se_step_protect(int tid, double call_end, double from, double size, int access, int pass) {
  struct user_regs_struct saved;
  if (get_registers(tid, &saved) < 0) return -errno;
  struct user_regs_struct r = saved;
  siginfo_t pending;
  int has_signal = ptrace(PTRACE_GETSIGINFO, tid, 0, &pending) == 0;
  PC(r) = (uint64_t)call_end - CALL_INSTRUCTION_SIZE, NUMBER_TO_CALL(r) = SYS_mprotect;
  ARGUMENT(r, 0) = from, ARGUMENT(r, 1) = size, ARGUMENT(r, 2) = access, ARGUMENT(r, 5) = pass;
  set_registers(tid, &r);
  int signal = run(tid, PTRACE_SINGLESTEP);
  if (signal < 0 || get_registers(tid, &r) < 0) return -ESRCH;
  set_registers(tid, &saved);
  if (has_signal) ptrace(PTRACE_SETSIGINFO, tid, 0, &pending);
  return signal == SIGTRAP ? (int)RESULT(r) : -EPERM;
}

// With `pauses`, from a call's exit to a stop outside the call, before any instruction. Otherwise to that exit.
EXPORT void se_step_call(int tid, int pauses, struct stop *stop) {
  if (pauses) ptrace(PTRACE_INTERRUPT, tid, 0, 0);
  do {
    int status = ptrace(PTRACE_SYSCALL, tid, 0, 0) < 0 ? -errno : await_stop(tid);
    *stop = (struct stop){.kind = TICK, .tid = tid};
    if (status > 0) describe(stop, status);
  } while (stop->kind == ENTRY || stop->kind == FILTERED);
  if (stop->kind == GROUP_STOP) ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

// Outside a call that has just failed: the thread will make it again.
EXPORT int se_step_rewind(int tid, int number, double first_argument) {
  struct user_regs_struct r;
  if (get_registers(tid, &r) < 0) return -errno;
  PC(r) -= CALL_INSTRUCTION_SIZE, NUMBER_TO_CALL(r) = number;
#if defined(__aarch64__)
  ARGUMENT(r, 0) = (int64_t)first_argument;
#else
  (void)first_argument;
#endif
  return set_registers(tid, &r);
}

// Keeps a thread from its own code until the tracer has seen its next stop. Returns whether that took an interrupt.
EXPORT int se_step_halt(int tid) {
  if (awaits_turn(tid) || wait_for(tid, WNOHANG | WNOWAIT) || ptrace(PTRACE_INTERRUPT, tid, 0, 0) < 0) return 0;
  // One that has not stopped by then is not on a processor, or is in the kernel, and stops before it leaves that.
  for (int tries = 0; tries < 200 && !wait_for(tid, WNOHANG | WNOWAIT); tries++)
    if (tries < 180)
      sched_yield();
    else
      nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
  return 1;
}

// An interrupt makes some calls, such as epoll_wait, return EINTR. Such a call then starts again instead.
EXPORT void se_step_hide_interrupt(int tid) {
#if defined(__x86_64__)
  enum { ERESTARTNOHAND = 514 };
  struct user_regs_struct r;
  if (get_registers(tid, &r) < 0 || (long)r.orig_rax < 0 || (long)r.rax != -EINTR) return;
  r.rax = -ERESTARTNOHAND, set_registers(tid, &r);
#else
  (void)tid;
#endif
}

// Returns whether SIGSEGV was blocked.
EXPORT int se_step_block_faults(int tid, int blocks) {
  uint64_t mask;
  if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) < 0) return 0;
  int was_blocked = (mask & BIT(SIGSEGV)) != 0;
  if (was_blocked != blocks) ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &(uint64_t){mask ^ BIT(SIGSEGV)});
  return was_blocked;
}

// At a SIGSEGV: the address that a page's protection refused, or -1 for any other cause.
EXPORT double se_step_refused_address(int tid) {
  siginfo_t info;
  if (ptrace(PTRACE_GETSIGINFO, tid, 0, &info) < 0 || info.si_code != SEGV_ACCERR) return -1;
  return (uintptr_t)info.si_addr;
}

EXPORT int se_page_size(void) {
  return sysconf(_SC_PAGESIZE);
}
