// What Sideeye and a keeper say to each other. engine/commands/keeper.ts is the other end.
#pragma once
#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

// High, so that a command run in the foreground keeps the low descriptors that its user gave it.
enum { CONTROL_FD = 199 };

enum launch_flags {
  WAIT_FOR_TRACER = 1, // hold the command before exec until one byte arrives
  FOREGROUND = 2,      // become the command, which then outlives Sideeye
  REPEATS = 4,         // once everything has ended, run the command again for each byte that arrives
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
  MOUNT_REFUSED
};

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

// The rest is each system's own.

// Runs the command, and returns once it and all that it started have ended, or been killed at a hang-up.
void keep(struct command *command, const sigset_t *while_waiting);

int install_filter(const struct command *command);

// From here on, this process and its children alone see `copy` at `place`.
int mount_privately(const char *copy, const char *place);
