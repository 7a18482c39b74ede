// With an argument, only shows whether this kernel has the 32-bit entry.
#include "program.h"

enum { GETPID_32 = 20, FTRUNCATE_32 = 93 };

static int call_32(int number, int first, int second) {
  __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second) : "r8", "r9", "r10", "r11", "memory");
  return number;
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "probe")) return call_32(GETPID_32, 0, 0) != getpid();
  int fd = OK(open("state/a", O_WRONLY));
  OK(call_32(FTRUNCATE_32, fd, 0));
  put(fd, "new\n");
  return success();
}
