// What Sideeye and a keeper say to each other. engine/process/keeper.ts is the other end.
#pragma once
#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

// High, so that a command run in the foreground keeps the low descriptors that its user gave it.
enum { CONTROL_FD = 199 };
// Only held open, so that the watchdog at its other end waits for the keeper as well as for Sideeye.
enum { WATCHDOG_FD = 198 };

enum launch_flags {
  WAIT_FOR_TRACER = 1, // hold the command before exec until one byte arrives
  FOREGROUND = 2,      // become the command, which then outlives Sideeye
  REPEATS = 4,         // once everything has ended, run the command again for each byte that arrives
  TRACES = 8,          // trace the command, and ask Sideeye about each call that the filter stops
  WATCHDOG = 16,       // exit at the first byte; where Sideeye is gone without sending one, become the command
};

// Followed by the seccomp filter, then these, each ended by NUL: the directory, a copy and the place to mount it
// (both may be empty), the arguments and the environment.
struct launch {
  uint32_t flags, argument_count, variable_count, filter_size, text_size;
};

enum notice_kind {
  STARTED = 1,
  BAD_DIRECTORY,
  FILTER_REFUSED,
  EXEC_FAILED,
  EXITED,
  EXITED_LEAVING_OTHERS,
  MOUNT_REFUSED,
  CALL, // followed by a `struct stop`; the answer is an int32_t: PROCEED, or what the call returns without running
};

enum { PROCEED = 1 };

struct notice {
  int32_t kind, value;
};

struct command {
  uint32_t flags, filter_size, earlier_runs;
  void *filter;
  char *directory, *copy, *place, **arguments, **environment;
};

void notify(enum notice_kind kind, int value);
_Noreturn void give_up(enum notice_kind kind);
// False once Sideeye has hung up.
int is_still_wanted(void);
void announce(const struct command *command, pid_t pid);
_Noreturn void become(const struct command *command);
// With arguments, the program is no keeper but a command under one: see keeper_server.c.
_Noreturn void supervise(char **arguments);

// The rest is each system's own.

// Runs the command, and returns once it and all that it started have ended, or been killed at a hang-up.
void keep(struct command *command, const sigset_t *while_waiting);

int install_filter(const struct command *command);

// Linux only. The keeper traces the command's parent until that forks, and from then on the command and all below it.
int trace_from(pid_t parent);
// Lets a stopped thread go on. Returns 0 once Sideeye has hung up.
int serve_stop(pid_t tid, int status, int is_parent);

// From here on, this process and its children alone see `copy` at `place`.
int mount_privately(const char *copy, const char *place);
