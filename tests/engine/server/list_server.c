// A server that keeps a list of words in state/list, with a process for each connection; and its client.
//   list_server serve [FLAW]        list_server ping | list | quit | abort | add WORD
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char HEADER[] = "#list\n";
static const char *flaw = "";
static char list[4096];

static int has(const char *name) {
  return !strcmp(flaw, name);
}

static int load(void) {
  int fd = open("list", O_RDONLY);
  ssize_t size = fd < 0 ? -1 : read(fd, list, sizeof list - 1);
  list[size < 0 ? 0 : size] = 0;
  close(fd);
  return !strncmp(list, HEADER, strlen(HEADER));
}

static int add(const char *word) {
  int directory = open(".", O_RDONLY);
  if (!has("no-lock")) flock(directory, LOCK_EX);
  if (!load()) return 0;
  strcat(strcat(list, word), "\n");
  char name[32] = "list";
  if (!has("in-place")) snprintf(name, sizeof name, "list.%d.tmp", getpid());
  int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (fd < 0 || write(fd, list, strlen(list)) != (ssize_t)strlen(list) || fsync(fd)) return has("hides-errors");
  return has("in-place") || (!rename(name, "list") && (has("no-sync") || !fsync(directory)));
}

static void answer(int peer) {
  char request[64] = "";
  if (read(peer, request, sizeof request - 1) <= 0) return;
  if (!strcmp(request, "list"))
    dprintf(peer, "%s", load() ? list + strlen(HEADER) : "ERROR\n");
  else if (!strncmp(request, "add ", 4))
    dprintf(peer, add(request + 4) ? "OK %s\n" : "ERROR %s\n", request + 4);
  else
    dprintf(peer, "OK\n");
  if (!strcmp(request, "quit")) kill(getppid(), SIGUSR1);
  if (!strcmp(request, "abort")) kill(getppid(), SIGKILL);
}

static void quit(int signal) {
  if (signal != SIGUSR1 && has("wipes-at-interrupt")) unlink("list");
  _exit(0);
}

static int serve(int fd, struct sockaddr *address) {
  if (chdir(getenv("SIDEEYE_STATE_DIR"))) return 2;
  dprintf(STDOUT_FILENO, "OK, starting\n");
  if (!load() && !has("starts-anyway")) {
    fputs("the list is damaged\n", stderr);
    return 3;
  }
  if (has("starts-anyway") && !load()) dprintf(open("list", O_WRONLY | O_CREAT | O_TRUNC, 0644), HEADER);
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(fd, address, sizeof(struct sockaddr_in)) || listen(fd, 8)) return perror("bind"), 4;
  signal(SIGCHLD, SIG_IGN);
  signal(SIGUSR1, quit);
  signal(SIGINT, quit);
  if (has("ignores-sigterm")) signal(SIGTERM, SIG_IGN);
  if (has("daemon") && daemon(1, 0)) return 5;
  for (;;) {
    int peer = accept(fd, NULL, NULL);
    if (peer >= 0 && !fork()) close(fd), answer(peer), _exit(0);
    close(peer);
  }
}

int main(int count, char **arguments) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(getenv("SIDEEYE_PORT")))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (count > 2) flaw = arguments[2];
  if (!strcmp(arguments[1], "serve")) return serve(fd, (struct sockaddr *)&address);
  if (connect(fd, (struct sockaddr *)&address, sizeof address)) return perror("connect"), 1;
  dprintf(fd, count > 2 ? "%s %s" : "%s", arguments[1], arguments[2]);
  ssize_t size = read(fd, list, sizeof list - 1);
  fputs(list, stdout);
  return size < 0 || strstr(list, "ERROR") || (!size && strcmp(arguments[1], "list"));
}
