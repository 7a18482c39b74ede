// Another process never stops making calls, so the gate is never idle.
#include "program.h"

int main(void) {
  int ends[2], fd = OK(open("state/tmp", O_WRONLY | O_CREAT, 0644));
  OK(pipe(ends));
  pid_t chatterers[4];
  for (int i = 0; i < 4; i++)
    if (!(chatterers[i] = OK(fork())))
      for (int null = OK(open("/dev/null", O_WRONLY));;) put(null, "x");
  pid_t child = OK(fork());
  if (!child) {
    for (int i = 0; i < 50; i++) CHECK(splice(ends[0], NULL, fd, NULL, 1, 0) == 1);
    _exit(0);
  }
  for (int i = 0; i < 50; i++) {
    await_sleep(child);
    OK(fsync(fd));
    put(ends[1], "x");
  }
  join_child(child);
  for (int i = 0; i < 4; i++) OK(kill(chatterers[i], SIGKILL));
  OK(rename("state/tmp", "state/a"));
  return success();
}
