// Shared by the toy programs. Each runs beside state/, where the file a holds "old\n", and an empty outside/.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void check_at(int holds, const char *file, int line, const char *text) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s does not hold (errno: %s)\n", file, line, text, strerror(errno));
  _exit(1);
}
#define CHECK(condition) check_at(!!(condition), __FILE__, __LINE__, #condition)
#define FAILS(call, error) CHECK((call) == -1 && errno == (error))
// Yields the result of a call that must succeed.
#define OK(call)                                                                                                       \
  ({                                                                                                                   \
    long ok_result = (call);                                                                                           \
    check_at(ok_result >= 0, __FILE__, __LINE__, #call " >= 0");                                                       \
    ok_result;                                                                                                         \
  })

// Printed last, so that an early death cannot pass.
static inline int success(void) {
  CHECK(puts("EXIT-SUCCESS") >= 0 && fflush(stdout) == 0);
  return 0;
}

static inline void put(int fd, const char *text) {
  CHECK(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

// write, write: between them, a file that held "old\n" is neither old nor new.
static inline void tear(int fd) {
  put(fd, "ne");
  put(fd, "w\n");
}

// open, write
static inline void create(const char *path, const char *text) {
  int fd = OK(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
  put(fd, text);
  OK(close(fd));
}

// open, write, rename: the safe way to change state/a.
static inline void replace(void) {
  create("state/tmp", "new\n");
  OK(rename("state/tmp", "state/a"));
}

static inline void check_holds(const char *path, const char *text) {
  char found[256] = "";
  int fd = OK(open(path, O_RDONLY));
  OK(read(fd, found, sizeof found - 1));
  CHECK(strcmp(found, text) == 0);
  OK(close(fd));
}

static inline char *map_shared(int fd, size_t size, int access) {
  char *bytes = mmap(NULL, size, access, MAP_SHARED, fd, 0);
  CHECK(bytes != MAP_FAILED);
  return bytes;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static inline void join_thread(pthread_t thread) {
  CHECK(pthread_join(thread, NULL) == 0);
}

static inline void join_child(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static inline void await_byte(int fd) {
  CHECK(read(fd, &(char){0}, 1) == 1);
}

// Returns once the process is blocked in a call.
static inline void await_sleep(pid_t pid) {
  char path[64], line[512];
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  do {
    sched_yield();
    int fd = OK(open(path, O_RDONLY));
    line[OK(read(fd, line, sizeof line - 1))] = 0;
    OK(close(fd));
  } while (!strstr(line, ") S "));
}
