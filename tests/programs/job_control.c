// The child stays stopped while the parent changes the state.
#include "program.h"

int main(void) {
  int signals[] = {SIGSTOP, SIGTSTP}, status;
  for (int i = 0; i < 2; i++) {
    pid_t child = OK(fork());
    if (!child) return OK(raise(signals[i])), OK(rmdir("state/while_stopped"));
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == signals[i]);
    OK(mkdir("state/while_stopped", 0755));
    OK(kill(child, SIGCONT));
    join_child(child);
  }
  replace();
  return success();
}
