// The socket is full until its reader has changed the state.
#include "program.h"

enum { SIZE = 1 << 22 };

int main(void) {
  int ends[2], source = OK(open("state/big", O_RDWR | O_CREAT, 0644));
  OK(ftruncate(source, SIZE));
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  pid_t child = OK(fork());
  if (!child) _exit(sendfile(ends[1], source, NULL, SIZE) != SIZE);
  await_sleep(child);
  replace();
  static char bytes[65536];
  for (long got = 0; got < SIZE;) got += OK(read(ends[0], bytes, sizeof bytes));
  join_child(child);
  return success();
}
