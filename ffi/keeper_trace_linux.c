// The keeper as a tracer, for commands that are watched and not recorded. It answers forks and signals itself, so a
// check costs Sideeye only the calls that the filter stops, and several checks can run at once.
#define _GNU_SOURCE
#include "keeper.h"
#include "posix.h"
#include "stops_linux.h"

// engine/record/command_calls.ts tells this call from a debugger's by its options.
int trace_from(pid_t parent) {
  long options =
      PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
  return ptrace(PTRACE_SEIZE, parent, 0, options);
}

static int ask_about(const struct stop *stop) {
  struct {
    struct notice notice;
    struct stop stop;
  } question = {{CALL, stop->tid}, *stop};
  int32_t answer;
  if (send(CONTROL_FD, &question, sizeof question, MSG_NOSIGNAL) < 0) return 0;
  if (recv(CONTROL_FD, &answer, sizeof answer, MSG_WAITALL) != sizeof answer) return 0;
  if (answer != PROCEED) set_result(stop->tid, answer, 1);
  return 1;
}

int serve_stop(pid_t tid, int status, int is_parent) {
  struct stop stop = {.tid = tid};
  describe(&stop, status);
  if (stop.kind == FILTERED && !ask_about(&stop)) return 0;
  int request = is_parent ? PTRACE_DETACH : stop.kind == GROUP_STOP ? PTRACE_LISTEN : PTRACE_CONT;
  ptrace(request, tid, 0, stop.kind == SIGNAL ? (long)stop.detail : 0l);
  return 1;
}
