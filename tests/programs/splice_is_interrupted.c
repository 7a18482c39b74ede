// Without SA_RESTART, a signal must end the wait.
#include "program.h"

static void handle(int signal) {
  (void)signal;
}

int main(void) {
  int ends[2], fd = OK(open("state/a", O_WRONLY));
  OK(pipe(ends));
  OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL));
  pid_t child = OK(fork());
  if (!child) _exit(!(splice(ends[0], NULL, fd, NULL, 4, 0) == -1 && errno == EINTR));
  int status;
  while (OK(waitpid(child, &status, WNOHANG)) == 0) OK(kill(child, SIGUSR1)), usleep(1000);
  CHECK(status == 0);
  put(fd, "new\n");
  return success();
}
