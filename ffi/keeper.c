// Starts one command. It keeps track of all that the command starts, and kills them when
// Sideeye hangs up or dies. It is a program of its own because forking the runtime is slow, and because
// a subreaper inside the runtime would adopt children that are not Sideeye's.
#define _GNU_SOURCE
#include "keeper.h"
#include "posix.h"

#include <stdlib.h>
#include <string.h>

void notify(enum notice_kind kind, int value) {
  struct notice notice = {kind, value};
  send(CONTROL_FD, &notice, sizeof notice, MSG_NOSIGNAL);
}

_Noreturn void give_up(enum notice_kind kind) {
  notify(kind, errno);
  _exit(127);
}

static void *receive(size_t size) {
  char *bytes = malloc(size + 1);
  for (size_t have = 0; have < size;) {
    ssize_t got = bytes ? read(CONTROL_FD, bytes + have, size - have) : -1;
    if (got <= 0) _exit(127);
    have += got;
  }
  return bytes;
}

static char **take_strings(char **text, uint32_t count) {
  char **strings = calloc(count + 1, sizeof *strings);
  if (!strings) _exit(127);
  for (uint32_t i = 0; i < count; i++, *text += strlen(*text) + 1) strings[i] = *text;
  return strings;
}

static struct command receive_command(void) {
  struct launch *launch = receive(sizeof *launch);
  struct command command = {.flags = launch->flags};
  command.filter_size = launch->filter_size;
  command.filter = receive(launch->filter_size);
  char *text = receive(launch->text_size);
  command.directory = *take_strings(&text, 1);
  command.copy = *take_strings(&text, 1);
  command.place = *take_strings(&text, 1);
  command.arguments = take_strings(&text, launch->argument_count);
  command.environment = take_strings(&text, launch->variable_count);
  return command;
}

_Noreturn void become(const struct command *command) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  if (*command->directory && chdir(command->directory) < 0) give_up(BAD_DIRECTORY);
  if (command->filter_size && install_filter(command) < 0) give_up(FILTER_REFUSED);
  environ = command->environment;
  execvp(command->arguments[0], command->arguments);
  give_up(EXEC_FAILED);
}

void announce(const struct command *command, pid_t pid) {
  if (!command->earlier_runs) notify(STARTED, pid);
  // A repeat is forked ahead, while Sideeye is still preparing the state for it.
  if (command->flags & WAIT_FOR_TRACER || command->earlier_runs) receive(1);
}

int is_still_wanted(void) {
  char next;
  ssize_t waiting = recv(CONTROL_FD, &next, 1, MSG_PEEK | MSG_DONTWAIT);
  return waiting > 0 || (waiting < 0 && errno == EAGAIN);
}

static void wake(int signal) {
  (void)signal;
}

static void wait_for_sideeye_to_die(const struct command *command) {
  // Whoever reads Sideeye's output must not wait for this process.
  int nothing = open("/dev/null", O_RDWR);
  for (int stream = 0; stream < 3; stream++) dup2(nothing, stream);
  notify(STARTED, getpid());
  if (read(CONTROL_FD, &(char){0}, 1) == 1) _exit(0);
  become(command);
}

int main(int count, char **arguments) {
  if (count > 1) supervise(arguments + 1);
  fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC);
  fcntl(WATCHDOG_FD, F_SETFD, FD_CLOEXEC);
  struct command command = receive_command();
  if (command.flags & FOREGROUND) {
    announce(&command, getpid());
    become(&command);
  }

  // A session of its own: a signal to Sideeye's process group must leave the keeper to clean up.
  setsid();
  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, NULL);
  sigdelset(&blocked, SIGCHLD);

  if (command.flags & WATCHDOG) wait_for_sideeye_to_die(&command);
  // Each costs more than a small check, so every repeat inherits them. Such a filter stops no call of the keeper's.
  if (*command.copy && mount_privately(command.copy, command.place) < 0) give_up(MOUNT_REFUSED);
  if (command.flags & REPEATS && command.filter_size) {
    if (install_filter(&command) < 0) give_up(FILTER_REFUSED);
    command.filter_size = 0;
  }

  keep(&command, &blocked);
  for (; command.flags & REPEATS && is_still_wanted(); keep(&command, &blocked)) command.earlier_runs++;
  return 0;
}
