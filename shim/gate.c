// Asks the engine before a call and reports after it. Anything here may run in a signal handler or just
// after fork, so it takes no lock, allocates nothing, and uses system calls that no wrapper sees.
#include "gate.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char gate_name[sizeof(struct sockaddr_un)];

// Clear of the numbers that the wrapped call may be expected to return.
enum { HIGH_DESCRIPTOR = 200 };

// Read on first use, since another library's constructor may write before the shim's own has run.
int is_gate(void) {
  static int looked;
  if (!looked && is_libc_ready()) {
    const char *name = getenv(GATE_VARIABLE);
    if (name) strncpy(gate_name, name, sizeof gate_name - 1);
    looked = 1;
  }
  return gate_name[0] != 0;
}

static int connect_to_engine(void) {
  struct sockaddr_un address;
  socklen_t size = gate_address(gate_name, &address);
  int fd = closed_on_exec(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  int high = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  if (high >= 0) close(fd), fd = high;
  if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, size)) < 0) close(fd), fd = -1;
  return fd;
}

static int await_answer(int channel) {
  char answer = PASS;
  TEMP_FAILURE_RETRY(recv(channel, &answer, 1, 0));
  return answer;
}

// The registers of this very frame, from which the engine can walk the stack while the thread waits.
static inline __attribute__((always_inline)) void note_frame(double frame[4]) {
  uintptr_t pc, sp, fp, lr = 0;
#if defined(__x86_64__)
  __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0" : "=a"(pc), "=c"(sp), "=d"(fp));
#else
  __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ." : "=r"(pc), "=r"(sp), "=r"(fp));
#endif
  frame[0] = pc, frame[1] = sp, frame[2] = fp, frame[3] = lr;
}

static int starts_at_own_descriptor(const struct target *target) {
  return !target->path || (target->fd != AT_FDCWD && target->path[0] != '/');
}

static int names_file(const struct call *call) {
  return call->action != HELLO && call->action != IO_URING && call->action != UNPROTECT && call->action != SYNC &&
         call->action != MSYNC;
}

static int ask(int channel, const struct call *call) {
  const struct target *targets[] = {&call->target, &call->second};
  int count = !names_file(call) ? 0 : call->second.path ? 2 : 1;
  struct request request = {.action = call->action,
                            .flags = call->flags,
                            .path_size = {NO_PATH, NO_PATH},
                            .offset = call->offset,
                            .size = call->size,
                            .thread = thread_id()};
  memcpy(request.function, call->function, NAME_SIZE);
  note_frame(request.frame);
  struct iovec parts[3] = {{&request, sizeof request}};
  int fds[2];
  for (int i = 0; i < count; i++) {
    const char *path = targets[i]->path;
    if (path) request.path_size[i] = strnlen(path, PATH_MAX);
    parts[i + 1] = (struct iovec){(void *)path, path ? request.path_size[i] : 0};
    fds[i] = starts_at_own_descriptor(targets[i]) ? targets[i]->fd : open_handle(path[0] == '/' ? "/" : ".");
  }

  union gate_rights rights = {0};
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = count + 1};
  if (count) {
    message.msg_control = &rights, message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    rights.alignment.cmsg_len = CMSG_LEN(count * sizeof(int));
    rights.alignment.cmsg_level = SOL_SOCKET, rights.alignment.cmsg_type = SCM_RIGHTS;
    memcpy(rights.room + CMSG_LEN(0), fds, count * sizeof(int));
  }
  ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL));
  for (int i = 0; i < count; i++)
    if (!starts_at_own_descriptor(targets[i])) close(fds[i]);
  return sent < 0 ? PASS : await_answer(channel);
}

static int concerns_engine(const struct call *call) {
  if (!names_file(call) || call->target.path || call->action == SYNCFS) return 1;
  struct stat status;
  return fstat(call->target.fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static void leave_gate(struct call *call) {
  if (call->channel >= 0) close(call->channel);
  call->channel = -1;
  set_holds_gate(0);
  pthread_setcancelstate(call->cancel_state, NULL);
  pthread_sigmask(SIG_SETMASK, &call->signals, NULL);
}

// A handler that wrote, jumped or was cancelled while its thread held the gate would hold it for good.
static void enter_gate(struct call *call) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &call->signals);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
  set_holds_gate(1);
  call->channel = connect_to_engine();
  if (call->channel < 0 || (call->answer = ask(call->channel, call)) != FOLLOW) leave_gate(call);
}

void call_begin(struct call *call) {
  call->mark = NOTE_MARK ^ (uintptr_t)call;
  call->channel = -1;
  if (!is_gate() || holds_gate()) return;
  int saved = errno;
  if (concerns_engine(call)) enter_gate(call);
  errno = saved;
}

void call_end(struct call *call, int64_t result) {
  call->mark = 0;
  if (call->channel < 0) return;
  int saved = errno;
  if (result == -1 && saved > 0) result = -saved;
  if (send(call->channel, &result, sizeof result, MSG_NOSIGNAL) > 0) await_answer(call->channel);
  leave_gate(call);
  errno = saved;
}

__attribute__((constructor)) static void say_hello(void) {
  prepare_gate();
  (void)AS_CALL("", 0, .action = HELLO);
}
