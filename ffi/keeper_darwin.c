// macOS has no subreaper, so the keeper looks for the command's descendants among all processes.
#include "keeper.h"

#include "family_darwin.h"

#include <errno.h>
#include <sys/select.h>
#include <sys/wait.h>

// More than the kernel lets one user have.
enum { MOST_PROCESSES = 32768 };
static pid_t family[MOST_PROCESSES];

int install_filter(const struct command *command) {
  (void)command;
  return errno = ENOTSUP, -1;
}

int mount_privately(const char *copy, const char *place) {
  (void)copy, (void)place;
  return errno = ENOTSUP, -1;
}

static char **with_mark(char **environment) {
  static char mark[MARK_SIZE];
  snprintf(mark, sizeof mark, FAMILY_MARK, getpid());
  size_t count = 0;
  while (environment[count]) count++;
  char **marked = calloc(count + 2, sizeof *marked);
  if (!marked) give_up(EXEC_FAILED);
  marked[0] = mark;
  memcpy(marked + 1, environment, count * sizeof *marked);
  return marked;
}

// The list cannot be had while it grows fast, which is just when it matters.
static int find_family(void) {
  enum { ATTEMPTS = 100 };
  int count = -1;
  for (int attempt = 0; count < 0 && attempt < ATTEMPTS; attempt++)
    count = list_family(getpid(), family, MOST_PROCESSES);
  return count;
}

// Returns how many took the signal.
static int signal_family(int signal) {
  int reached = 0;
  for (int i = 0, count = find_family(); i < count; i++) reached += kill(family[i], signal) == 0;
  return reached;
}

// All are stopped first, so that none acts on the death of another, or loses the parent that it is known by.
static void kill_everything(pid_t command) {
  if (command) kill(-command, SIGSTOP);
  for (int before = 0, now; (now = signal_family(SIGSTOP)) > before;) before = now;
  while (signal_family(SIGKILL) > 0) usleep(1000);
  if (command) kill(-command, SIGKILL);
}

// Nothing tells of an orphan's end, so the wait is short.
static int has_hung_up(const sigset_t *while_waiting) {
  fd_set control;
  FD_ZERO(&control);
  FD_SET(CONTROL_FD, &control);
  struct timespec pause = {.tv_nsec = 50000000};
  return pselect(CONTROL_FD + 1, &control, NULL, NULL, &pause, while_waiting) > 0 && !is_still_wanted();
}

// A daemon can slip between one listing and the look at its members, as it forks and exits. Hence the second.
static int is_anyone_left(void) {
  return find_family() != 0 || find_family() != 0;
}

void keep(struct command *command, const sigset_t *while_waiting) {
  static int is_marked;
  if (command->flags & TRACES) errno = ENOTSUP, give_up(FILTER_REFUSED);
  if (!is_marked) command->environment = with_mark(command->environment), is_marked = 1;
  pid_t pid = fork();
  if (pid < 0) give_up(EXEC_FAILED);
  if (pid == 0) {
    setpgid(0, 0);
    announce(command, getpid());
    become(command);
  }
  for (int status;;) {
    int has_just_ended = pid && waitpid(pid, &status, WNOHANG) == pid;
    if (has_just_ended) pid = 0;
    int is_over = !pid && !is_anyone_left();
    if (has_just_ended) notify(is_over ? EXITED : EXITED_LEAVING_OTHERS, status);
    if (is_over) return;
    if (has_hung_up(while_waiting)) break;
  }
  kill_everything(pid);
}
