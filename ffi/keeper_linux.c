// On Linux the keeper is a subreaper, so every orphan of the command falls to it.
#define _GNU_SOURCE
#include "keeper.h"
#include "turns_linux.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Shared with the command's parent. `command` is 0 before the command starts and once it is reaped.
struct family {
  pid_t parent, command;
};

// Root needs no no_new_privs, and its setuid children keep working without it.
int install_filter(const struct command *command) {
  struct sock_fprog filter = {command->filter_size / sizeof(struct sock_filter), command->filter};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) return 0;
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

// The command leads a process group of its own, and dies with its parent.
static _Noreturn void become_leader(const struct command *command) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  announce(command, getpid());
  become(command);
}

// The command's parent, which does nothing else: a command that kills or stops its parent leaves the keeper whole.
// It ends with the command and does not reap it, so the keeper inherits the command and its status.
static _Noreturn void stand_between(const struct command *command, volatile struct family *family) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // vfork is quicker, but a tracer that attaches needs a process with memory of its own.
  pid_t pid = command->flags & WAIT_FOR_TRACER ? fork() : vfork();
  if (pid < 0) give_up(EXEC_FAILED);
  if (pid == 0) {
    family->command = getpid();
    become_leader(command);
  }
  siginfo_t ending;
  waitid(P_PID, pid, &ending, WEXITED | WNOWAIT);
  _exit(0);
}

static volatile struct family *start(const struct command *command) {
  static struct family *family;
  if (!family) family = mmap(NULL, sizeof *family, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int traces = command->flags & TRACES, traced[2];
  pid_t parent = family == MAP_FAILED || (traces && pipe2(traced, O_CLOEXEC) < 0) ? -1 : fork();
  if (parent < 0) give_up(EXEC_FAILED);
  if (parent == 0) {
    if (traces && (close(traced[1]), read(traced[0], &(char){0}, 1) != 1)) _exit(127);
    stand_between(command, family);
  }
  family->parent = parent;
  if (!traces) return family;
  if (trace_from(parent) < 0 || write(traced[1], "", 1) != 1) give_up(FILTER_REFUSED);
  close(traced[0]), close(traced[1]);
  return family;
}

static pid_t parent_of(const char *pid) {
  char path[300], line[512] = "";
  snprintf(path, sizeof path, "/proc/%s/stat", pid);
  int fd = open(path, O_RDONLY);
  if (fd < 0) return 0;
  ssize_t got = read(fd, line, sizeof line - 1);
  close(fd);
  const char *after_name = got > 0 ? strrchr(line, ')') : NULL;
  return after_name ? atoi(after_name + sizeof ") S") : 0;
}

// Only unreaped children are signalled, with the groups that they lead, so no id can have been reused.
static int kill_children(void) {
  int killed = 0;
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; processes && (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid <= 0 || parent_of(entry->d_name) != getpid()) continue;
    kill(-pid, SIGKILL);
    killed += kill(pid, SIGKILL) == 0;
  }
  if (processes) closedir(processes);
  return killed;
}

static void kill_everything(pid_t command) {
  // Its whole group at once, so that no member acts on the death of another.
  if (command) kill(-command, SIGKILL);
  while (kill_children() > 0) {
    waitpid(-1, NULL, __WALL);
    while (waitpid(-1, NULL, __WALL | WNOHANG) > 0) continue;
  }
}

// Returns whether any child is left.
static int reap(volatile struct family *family, struct round *round, int traces) {
  enum { FLAGS = __WALL | WNOHANG | WUNTRACED };
  int status, command_status = -1;
  pid_t pid;
  while ((pid = next_in_round(round, &status, FLAGS)) || (pid = waitpid(-1, &status, FLAGS)) > 0) {
    if (WIFSTOPPED(status)) {
      int is_parent = pid == family->parent;
      // What the command left running may never fall quiet.
      if (command_status >= 0 && !is_parent) notify(EXITED_LEAVING_OTHERS, command_status), command_status = -1;
      if (traces && !serve_stop(pid, status, is_parent)) return 1;
      if (is_parent && WSTOPSIG(status) != SIGTRAP) kill(pid, SIGCONT);
      continue;
    }
    // A tracer hears of the command's end twice, the first time while it is still its parent's zombie.
    if (pid == family->command && !(traces && kill(pid, 0) == 0)) command_status = status, family->command = 0;
  }
  if (command_status >= 0) notify(pid == 0 ? EXITED_LEAVING_OTHERS : EXITED, command_status);
  return pid == 0;
}

// gVisor has no subreapers. The keeper is then the command's own parent, and knows the rest by their process group.
static void keep_group(const struct command *command, const sigset_t *while_waiting) {
  if (command->flags & TRACES) give_up(FILTER_REFUSED);
  pid_t pid = fork();
  if (pid < 0) give_up(EXEC_FAILED);
  if (pid == 0) become_leader(command);
  int status, has_ended = 0;
  for (struct pollfd control = {.fd = CONTROL_FD}; is_still_wanted();) {
    int has_just_ended = !has_ended && waitpid(pid, &status, WNOHANG) == pid;
    has_ended |= has_just_ended;
    int is_over = has_ended && kill(-pid, 0) < 0;
    if (has_just_ended) notify(is_over ? EXITED : EXITED_LEAVING_OTHERS, status);
    if (is_over) return;
    ppoll(&control, 1, &(struct timespec){.tv_nsec = 10000000}, while_waiting);
  }
  kill(-pid, SIGKILL);
  if (!has_ended) kill(pid, SIGKILL), waitpid(pid, NULL, 0);
}

void keep(struct command *command, const sigset_t *while_waiting) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return keep_group(command, while_waiting);
  volatile struct family *family = start(command);
  struct pollfd hang_up = {.fd = CONTROL_FD, .events = POLLRDHUP};
  struct round round = {0};
  while (reap(family, &round, command->flags & TRACES)) {
    if (ppoll(&hang_up, 1, NULL, while_waiting) <= 0) continue;
    kill_everything(family->command);
    return;
  }
}
