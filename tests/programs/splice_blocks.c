// The splice waits for a writer that must change the state first.
#include "program.h"

int main(void) {
  int ends[2], fd = OK(open("state/tmp", O_WRONLY | O_CREAT, 0644));
  OK(pipe(ends));
  pid_t child = OK(fork());
  if (!child) _exit(splice(ends[0], NULL, fd, NULL, 4, 0) != 4);
  await_sleep(child);
  OK(mkdir("state/directory", 0755));
  put(ends[1], "new\n");
  join_child(child);
  OK(rename("state/tmp", "state/a"));
  return success();
}
