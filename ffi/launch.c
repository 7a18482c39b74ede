// Starts a keeper, and drains its command's output on a thread so that the command never blocks on it.
#include "helper.h"
#include "keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK = 65536, TAIL = 8192, STDOUT = 0, STDERR = 1 };

struct output {
  pthread_t thread;
  pthread_mutex_t lock;
  int pipes[2][2], stop[2];
  size_t tail_size, marker_size, carried, markers, printed, kept_size, most_kept;
  char tail[TAIL], chunk[CHUNK];
  char *kept;            // the start of stdout
  char *marker, *window; // the window holds stdout's last bytes, for a marker split across reads
};

static void remember(char *kept, size_t *size, size_t capacity, const char *bytes, size_t count) {
  if (count > capacity) bytes += count - capacity, count = capacity;
  size_t keep = *size + count > capacity ? capacity - count : *size;
  memmove(kept, kept + *size - keep, keep);
  memcpy(kept + keep, bytes, count);
  *size = keep + count;
}

static void count_markers(struct output *output, size_t got) {
  remember(output->window, &output->carried, output->marker_size - 1 + got, output->chunk, got);
  char *rest = output->window, *end = rest + output->carried;
  for (char *found; (found = memmem(rest, end - rest, output->marker, output->marker_size)); output->markers++)
    rest = found + output->marker_size;
  memmove(output->window, rest, output->carried = end - rest);
}

static void keep_stdout(struct output *output, size_t got) {
  size_t room = output->most_kept - output->kept_size, size = got < room ? got : room;
  if (size) memcpy(output->kept + output->kept_size, output->chunk, size);
  output->kept_size += size, output->printed += got;
}

// Takes what the pipe holds now and no more, so a flood cannot hold the caller.
static void drain(struct output *output, int stream) {
  pthread_mutex_lock(&output->lock);
  int fd = output->pipes[stream][0], waiting = 0;
  ioctl(fd, FIONREAD, &waiting);
  for (ssize_t got; waiting > 0 && (got = read(fd, output->chunk, CHUNK)) > 0; waiting -= got) {
    remember(output->tail, &output->tail_size, TAIL, output->chunk, got);
    if (stream == STDOUT) keep_stdout(output, got);
    if (stream == STDOUT && output->marker_size) count_markers(output, got);
  }
  pthread_mutex_unlock(&output->lock);
}

// The write ends stay open here, so a pipe never reports a hang-up and nothing waits for one.
static void *pump(void *argument) {
  struct output *output = argument;
  struct pollfd fds[] = {
      {output->pipes[STDOUT][0], POLLIN, 0}, {output->pipes[STDERR][0], POLLIN, 0}, {output->stop[0], POLLIN, 0}};
  while (!fds[2].revents) {
    if (poll(fds, 3, -1) < 0) continue;
    for (int stream = STDOUT; stream <= STDERR; stream++)
      if (fds[stream].revents) drain(output, stream);
  }
  return NULL;
}

static void release(struct output *output) {
  for (int end = 0; end < 2; end++) {
    close(output->pipes[STDOUT][end]);
    close(output->pipes[STDERR][end]);
    close(output->stop[end]);
  }
  free(output->kept);
  free(output);
}

// Returns NULL when descriptors, threads or memory have run out.
EXPORT struct output *se_output_open(const char *marker, int marker_size, int most_kept) {
  struct output *output = calloc(1, sizeof *output + 2 * (size_t)marker_size + CHUNK);
  if (!output) return NULL;
  memset(output->pipes, -1, sizeof output->pipes);
  memset(output->stop, -1, sizeof output->stop);
  output->marker = (char *)(output + 1);
  output->window = output->marker + marker_size;
  output->marker_size = marker_size;
  if (marker_size) memcpy(output->marker, marker, marker_size);
  pthread_mutex_init(&output->lock, NULL);
  output->most_kept = most_kept;
  // Its pages cost nothing until they are written.
  if ((most_kept && !(output->kept = malloc(most_kept))) || private_pipe(output->pipes[STDOUT]) ||
      private_pipe(output->pipes[STDERR]) || private_pipe(output->stop) ||
      fcntl(output->pipes[STDOUT][0], F_SETFL, O_NONBLOCK) || fcntl(output->pipes[STDERR][0], F_SETFL, O_NONBLOCK) ||
      pthread_create(&output->thread, NULL, pump, output))
    return release(output), NULL;
  return output;
}

// Stores how many bytes and how many markers have reached stdout.
EXPORT void se_output_progress(struct output *output, double *progress) {
  drain(output, STDOUT);
  pthread_mutex_lock(&output->lock);
  progress[0] = output->printed, progress[1] = output->markers;
  pthread_mutex_unlock(&output->lock);
}

// `size` is no more than was kept.
EXPORT void se_output_copy(struct output *output, char *into, int size) {
  memcpy(into, output->kept, size);
}

// Moves the last bytes so far into `tail`, which has room for TAIL.
EXPORT int se_output_take(struct output *output, char *tail) {
  drain(output, STDOUT);
  drain(output, STDERR);
  pthread_mutex_lock(&output->lock);
  int size = output->tail_size;
  memcpy(tail, output->tail, size);
  output->tail_size = 0;
  pthread_mutex_unlock(&output->lock);
  return size;
}

EXPORT void se_output_close(struct output *output) {
  (void)RETRYING(write(output->stop[1], "", 1));
  pthread_join(output->thread, NULL);
  release(output);
}

// Returns the keeper's process id and stores the control socket. Without `output` the keeper shares
// Sideeye's own streams, and signals that the user chose to ignore stay ignored. `watchdog` may be -1.
EXPORT int se_spawn_keeper(const char *path, struct output *output, int watchdog, int *control) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return -errno;
  closed_on_exec(ends[0]), closed_on_exec(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  sigset_t to_default;
  sigemptyset(&to_default);
  sigaddset(&to_default, SIGPIPE);
  if (output) {
    sigfillset(&to_default);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output->pipes[STDOUT][1], 1);
    posix_spawn_file_actions_adddup2(&actions, output->pipes[STDERR][1], 2);
  }
  // Above both targets, so that placing one descriptor cannot close the other.
  int keepers_end = fcntl(ends[1], F_DUPFD_CLOEXEC, CONTROL_FD + 1);
  if (watchdog >= 0) posix_spawn_file_actions_adddup2(&actions, watchdog, WATCHDOG_FD);
  posix_spawn_file_actions_adddup2(&actions, keepers_end, CONTROL_FD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &to_default);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t pid;
  int error = posix_spawn(&pid, path, &actions, &attributes, (char *[]){"keeper", NULL}, (char *[]){NULL});
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  close(ends[1]), close(keepers_end);
  if (error) return close(ends[0]), -error;
  *control = ends[0];
  return pid;
}

EXPORT int se_hang_up(int socket) {
  return or_errno(shutdown(socket, SHUT_WR));
}

EXPORT int se_reap(int pid) {
  return RETRYING(waitpid(pid, NULL, 0));
}

EXPORT int se_kill(int pid, int signal) {
  return or_errno(kill(pid, signal));
}

// `fds` is an array of struct pollfd. A signal counts as a time-out.
EXPORT int se_poll(struct pollfd *fds, int count, int milliseconds) {
  int ready = or_errno(poll(fds, count, milliseconds));
  return ready == -EINTR ? 0 : ready;
}

// Unlike Deno.env, this keeps values that are not UTF-8. Returns the room needed, as se_list does.
EXPORT int se_environment(char *out, int capacity) {
  int used = 0;
  for (char **variable = environ; *variable; variable++) {
    int size = strlen(*variable) + 1;
    if (used + size <= capacity) memcpy(out + used, *variable, size);
    used += size;
  }
  return used;
}
