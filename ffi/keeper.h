// What Sideeye and a keeper say to each other. engine/commands/keeper.ts is the other end.
#pragma once
#include <stdint.h>

// High, so that a command run in the foreground keeps the low descriptors that its user gave it.
enum { CONTROL_FD = 199 };

enum launch_flags {
  WAIT_FOR_TRACER = 1, // hold the command before exec until one byte arrives
  FOREGROUND = 2,      // become the command, which then outlives Sideeye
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

// From here on, this process and its children alone see `copy` at `place`.
int mount_privately(const char *copy, const char *place);
