// The keeper as a supervisor: starts a server, waits until it is ready, runs one client, and stops the server. To the
// rest of Sideeye that is one command, which ends as the client did. engine/process/supervisor.ts is the other end, and
// gives the facts their meaning.
#define _GNU_SOURCE
#include "keeper.h"
#include "posix.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum role { SERVER, READY, STOP, CLIENT, ROLES };
enum { NO_STATUS = -1, NO_CLIENT_RAN = 125, GRACE_MS = 1000, LONGEST_PAUSE_MS = 100 };
// With the facts, both tails fit into one write that a pipe does not split.
enum { SERVER_TAIL = 2800, OTHER_TAIL = 900 };

struct child {
  char **arguments;
  pid_t pid, group; // `pid` is 0 once it is reaped
  int status, output;
  size_t tail_size;
  char tail[SERVER_TAIL];
};

static struct child children[ROLES];
static struct child *const server = &children[SERVER];
static struct {
  int unstarted, error, was_ready_before, was_ready, ended_alone, was_killed, was_ready_after;
} facts = {.unstarted = -1};
static int wake_up[2], listener = -1, guest = -1;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000ll + time.tv_nsec / 1000000;
}

static void on_child(int signal) {
  int saved = errno;
  (void)!write(wake_up[1], &signal, 1);
  errno = saved;
}

// As its own name, which a fault can read at any call to learn the phase and whom to signal.
static void show_phase(const char *phase) {
#ifdef __linux__
  char name[32];
  snprintf(name, sizeof name, "%s %d", phase, server->pid);
  prctl(PR_SET_NAME, name);
#else
  (void)phase;
#endif
}

// Takes a pipe's worth at most, so that a flood cannot hold the supervisor.
static void drain(struct child *child) {
  static char chunk[65536];
  ssize_t got = child->output < 0 ? -1 : read(child->output, chunk, sizeof chunk);
  if (got == 0) close(child->output), child->output = -1;
  if (got <= 0) return;
  size_t capacity = child == server ? SERVER_TAIL : OTHER_TAIL, count = (size_t)got < capacity ? (size_t)got : capacity;
  size_t keep = child->tail_size + count > capacity ? capacity - count : child->tail_size;
  memmove(child->tail, child->tail + child->tail_size - keep, keep);
  memcpy(child->tail + keep, chunk + got - count, count);
  child->tail_size = keep + count;
}

// Waits until something happens, or until the deadline. Returns whether there is time left.
static int attend(long long deadline) {
  enum { WAKE_UP = ROLES, LISTENER, GUEST, COUNT };
  struct pollfd fds[COUNT];
  for (int role = 0; role < ROLES; role++) fds[role].fd = children[role].output;
  fds[WAKE_UP].fd = wake_up[0];
  fds[LISTENER].fd = children[CLIENT].pid && guest < 0 ? listener : -1;
  fds[GUEST].fd = guest;
  for (int i = 0; i < COUNT; i++) fds[i].events = POLLIN, fds[i].revents = 0;
  long long left = deadline - now();
  poll(fds, COUNT, left < 0 ? 0 : left > GRACE_MS ? GRACE_MS : left);
  if (fds[WAKE_UP].revents) (void)!read(wake_up[0], (char[64]){0}, 64);
  if (fds[GUEST].revents) close(guest), guest = -1;
  if (fds[LISTENER].revents && (guest = accept(listener, NULL, NULL)) >= 0) send(guest, "", 1, MSG_NOSIGNAL);
  for (struct child *child = children; child < children + ROLES; child++) {
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG) == child->pid) child->pid = 0;
    drain(child);
  }
  return now() < deadline;
}

static void kill_now(struct child *child) {
  if (child->pid) kill(-child->group, SIGKILL), kill(child->pid, SIGKILL);
  while (child->pid) attend(now() + GRACE_MS);
}

static _Noreturn void finish(void) {
  struct child *client = &children[CLIENT], *other = &children[facts.was_ready ? STOP : READY];
  char report[4096];
  int size = snprintf(report, sizeof report, "\036sideeye-server %d %d %d %d %d %d %d %d %d\037", facts.unstarted,
                      facts.error, facts.was_ready_before, facts.was_ready, facts.ended_alone, facts.was_killed,
                      facts.was_ready_after, server->status, other->status);
  for (struct child **child = (struct child *[]){server, other, NULL}; *child; child++) {
    for (size_t i = 0; i < (*child)->tail_size; i++)
      if ((*child)->tail[i] != '\036' && (*child)->tail[i] != '\037') report[size++] = (*child)->tail[i];
    report[size++] = '\037';
  }
  (void)!TEMP_FAILURE_RETRY(write(STDERR_FILENO, report, size));
  if (client->status == NO_STATUS) _exit(NO_CLIENT_RAN);
  if (WIFEXITED(client->status)) _exit(WEXITSTATUS(client->status));
  // A core of the supervisor would take the place of the client's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(WTERMSIG(client->status), SIG_DFL);
  raise(WTERMSIG(client->status));
  _exit(NO_CLIENT_RAN);
}

static _Noreturn void cannot_start(enum role role, int error) {
  facts.unstarted = role, facts.error = error;
  kill_now(server);
  finish();
}

// Only the client gets the supervisor's own streams, so nothing else can be taken for its acknowledgement.
static void start(enum role role) {
  struct child *child = &children[role];
  int output[2], go[2], failure[2], error;
  if (private_pipe(output) || private_pipe(go) || private_pipe(failure) || (child->pid = fork()) < 0)
    child->pid = 0, cannot_start(role, errno);
  if (child->pid == 0) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (role != CLIENT) dup2(output[1], STDOUT_FILENO), dup2(output[1], STDERR_FILENO);
    close(go[1]);
    (void)!TEMP_FAILURE_RETRY(read(go[0], &(char){0}, 1));
    execvp(child->arguments[0], child->arguments);
    error = errno;
    (void)!write(failure[1], &error, sizeof error);
    _exit(127);
  }
  setpgid(child->pid, child->group = child->pid);
  if (role == SERVER) show_phase("start");
  if (child->output >= 0) close(child->output);
  fcntl(child->output = output[0], F_SETFL, O_NONBLOCK);
  child->tail_size = 0;
  close(output[1]), close(go[0]), close(go[1]), close(failure[1]);
  if (TEMP_FAILURE_RETRY(read(failure[0], &error, sizeof error)) == sizeof error) cannot_start(role, error);
  close(failure[0]);
}

// With `needs_server`, the attempt ends when the server does.
static int is_ready(long long deadline, int needs_server) {
  struct child *ready = &children[READY];
  start(READY);
  while (ready->pid && (server->pid || !needs_server) && attend(deadline)) continue;
  if (ready->pid) kill_now(ready), ready->status = NO_STATUS;
  return ready->status == 0;
}

static int becomes_ready(long long deadline) {
  for (long long started = now(); server->pid;) {
    if (is_ready(deadline, 1)) return server->pid != 0;
    long long pause = 2 + (now() - started) / 8, next = now() + (pause > LONGEST_PAUSE_MS ? LONGEST_PAUSE_MS : pause);
    while (server->pid && attend(next)) continue;
    // A last attempt that had no time to run would hide what the others said.
    if (now() + LONGEST_PAUSE_MS > deadline) break;
  }
  return 0;
}

// A client may wait for ever for a server that is gone, so it then has only `patience` left.
static void run_client(long long patience) {
  struct child *client = &children[CLIENT];
  if (!client->arguments[0]) return (void)(client->status = 0);
  show_phase("serve");
  start(CLIENT);
  while ((client->pid || guest >= 0) && (server->pid || !server->group)) attend(now() + GRACE_MS);
  for (long long deadline = now() + patience; client->pid && attend(deadline);) continue;
  kill_now(client);
}

static void stop_server(long long patience) {
  struct child *stop = &children[STOP];
  long long deadline = now() + patience;
  attend(0);
  facts.ended_alone = !server->pid;
  show_phase("stop");
  if (server->pid && facts.was_ready && stop->arguments[0]) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", server->pid);
    setenv("SIDEEYE_SERVER_PID", pid, 1);
    start(STOP);
    while (stop->pid && attend(deadline)) continue;
    kill_now(stop);
    // Some fail only because the server hangs up on them.
    if (stop->status != 0 && deadline > now() + GRACE_MS) deadline = now() + GRACE_MS;
  } else if (server->pid) {
    kill(server->pid, SIGTERM);
  }
  while (server->pid && attend(deadline)) continue;
  // A shell that started the server without exec has not passed the signal on.
  int has_others = !server->pid && kill(-server->group, SIGTERM) == 0;
  while (has_others && now() < deadline) attend(now() + 2), has_others = kill(-server->group, 0) == 0;
  facts.was_killed = server->pid || has_others;
  if (has_others) kill(-server->group, SIGKILL);
  kill_now(server);
  // Workers in sessions of their own notice the server's end a moment later.
  for (deadline = now() + GRACE_MS; server->output >= 0 && attend(deadline);) continue;
}

// In a race, the two commands share a server. Returns whether another supervisor has one ready, which it then keeps
// until this one ends. Otherwise this one is the host, once any other is gone. The address is abstract, as only Linux
// races.
static int joins_host(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
  for (;; usleep(1000)) {
    int fd = closed_on_exec(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0) return listen(listener = fd, 1), 0;
    if (errno != EADDRINUSE) cannot_start(SERVER, errno);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && read(fd, &(char){0}, 1) == 1) return 1;
    close(fd);
  }
}

// The arguments: the milliseconds to start and to stop; those for which `ready` is tried before the start and after the
// stop; the name of a race, or nothing; and for each role a count, followed by so many words.
_Noreturn void supervise(char **arguments) {
  long long to_start = atoll(arguments[0]), to_stop = atoll(arguments[1]);
  long long before = atoll(arguments[2]), after = atoll(arguments[3]);
  const char *race = arguments[4];
  arguments += 5;
  for (struct child *child = children; child < children + ROLES; child++) {
    int count = atoi(*arguments++);
    *child = (struct child){.arguments = calloc(count + 1, sizeof(char *)), .status = NO_STATUS, .output = -1};
    if (!child->arguments) _exit(NO_CLIENT_RAN);
    for (int i = 0; i < count; i++) child->arguments[i] = *arguments++;
  }
  if (private_pipe(wake_up)) cannot_start(SERVER, errno);
  fcntl(wake_up[1], F_SETFL, O_NONBLOCK);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART | SA_NOCLDSTOP}, NULL);

  if (*race && joins_host(race)) {
    facts.was_ready = 1;
    run_client(to_stop);
    finish();
  }
  if ((facts.was_ready_before = is_ready(now() + before, 0))) finish();
  start(SERVER);
  if ((facts.was_ready = becomes_ready(now() + to_start))) run_client(to_stop);
  stop_server(facts.was_ready ? to_stop : GRACE_MS);
  facts.was_ready_after = facts.was_ready && after && is_ready(now() + after, 0);
  finish();
}
