// A command that runs as Sideeye's own child, and that Sideeye no longer traces.
#include "helper.h"

#include <sys/wait.h>
#include <unistd.h>

// Returns the wait status, or -EAGAIN while the process runs.
EXPORT int se_try_reap(int pid) {
  int status, reaped = RETRYING(waitpid(pid, &status, WNOHANG));
  return reaped > 0 ? status : reaped == 0 ? -EAGAIN : reaped;
}
