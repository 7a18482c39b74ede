// Shared by files.c and each system's own file calls.
#pragma once
#include "helper.h"

// The same bits as `Open` in files.ts.
enum { READ = 1, WRITE = 2, CREATE = 4, EXCLUSIVE = 8, DIRECTORY = 16, FOLLOW = 32, HANDLE = 64 };

struct file_status {
  uint32_t mode, uid, gid, links;
  double size, allocated;
  int64_t device, inode;
  // Nanoseconds, as low + high * 2^64 with a signed low. Within 292 years of 1970, high is zero.
  int64_t low_times[3];
  int32_t high_times[3];
};

// The same numbers as `lease` in files.ts passes.
enum lease { NO_OTHER_WRITER, NO_OTHER_OPENER };

EXPORT int se_open(int dir, const char *name, int how, int mode);
EXPORT int se_stat(int dir, const char *name, int follow, struct file_status *out);

static inline int open_flags(int how) {
  // O_NONBLOCK: a FIFO met by surprise must not hang the engine.
  int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  if (how & WRITE) flags |= how & READ ? O_RDWR : O_WRONLY;
  if (how & CREATE) flags |= O_CREAT;
  if (how & EXCLUSIVE) flags |= O_EXCL;
  if (how & DIRECTORY) flags |= O_DIRECTORY;
  if (!(how & FOLLOW)) flags |= O_NOFOLLOW;
  return flags;
}

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec

// The descriptor that a name from `pathThrough` stands for, or -1. Linux's kernel sees to such names itself.
int descriptor_named(const char *name);
#else
#define descriptor_named(name) (-1)
#endif
