#include "mapped.h"

int main(void) {
  volatile int *counter = (volatile int *)map_writable();
  pid_t child = OK(fork());
  if (!child) {
    while (*counter < 600) ++*counter;
    _exit(0);
  }
  for (int status = 0x7f; WIFSTOPPED(status);) {
    usleep(1000), kill(child, SIGSTOP);
    CHECK(waitpid(child, &status, WUNTRACED) == child && (WIFSTOPPED(status) || status == 0));
    int then = *counter;
    usleep(1000);
    CHECK(*counter == then);
    kill(child, SIGCONT);
  }
  return success();
}
