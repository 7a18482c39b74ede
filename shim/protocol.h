// What the shim tells the engine. engine/record/shim_message.ts is the other end.
//
// Each call has a connection of its own, so there is no descriptor for the target to close, overwrite or
// inherit. The shim sends a request and waits for an answer. After FOLLOW it makes the call, sends the
// result as an int64, and waits for one more byte.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define GATE_VARIABLE "SIDEEYE_GATE"

enum action {
  HELLO,
  OPEN,
  WRITE,
  RESIZE,
  REWORK,
  FSYNC,
  RENAME,
  LINK,
  UNLINK,
  RMDIR,
  MKDIR,
  SYMLINK,
  MKNOD,
  ATTRIBUTES,
  MAP,
  IO_URING,
  UNPROTECT,
  SYNC,
  SYNCFS,
  SYNC_RANGE,
  MSYNC,
  READ,
  EXEC,
};

enum request_flags {
  FOLLOWS = 1,
  TRUNCATES = 4,
  PREALLOCATES = 8,
  IN_ROOT = 16,
  WRITABLE = 32,
  SYNCS_ALL = 64,
  SYNCS_DATA = 128,
};

// NO_SHIM answers an EXEC of a program that cannot load the shim.
enum answer { PASS = 1, FOLLOW = 2, NO_SHIM = 3 };

enum { NAME_SIZE = 24, NO_PATH = -1 };

// Followed by the paths. One descriptor per target is sent with it: the file, or where its path starts.
struct request {
  int32_t action, flags, path_size[2];
  double offset;   // -1 for the descriptor's position
  double frame[4]; // the asking thread's program counter, stack pointer, frame pointer and link register
  char function[NAME_SIZE];
  double size; // of what starts at `offset`: the memory for UNPROTECT and MSYNC, and the room for PREALLOCATES
  double thread;
};

union gate_rights {
  struct cmsghdr alignment;
  char room[CMSG_SPACE(2 * sizeof(int))];
};

// A name that is no absolute path is an abstract address, which leaves no file behind but which only Linux has.
static inline socklen_t gate_address(const char *name, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  size_t size = strnlen(name, sizeof address->sun_path - 1);
  memcpy(address->sun_path + (name[0] != '/'), name, size);
  return offsetof(struct sockaddr_un, sun_path) + 1 + size;
}
