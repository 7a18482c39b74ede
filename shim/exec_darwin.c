// dyld aborts a program that cannot load an inserted library, so the engine is asked about each child. libc's other
// ways to start one, such as execvp, posix_spawnp and system, reach these two through dyld.
// A test builds this on Linux, with WRAPS_EXEC.
#if defined(__APPLE__) || defined(WRAPS_EXEC)
#include "shim.h"

#include <spawn.h>

static int can_load_shim(const char *path) {
  struct call call = {.action = EXEC, .target = PATH(path)};
  if (!path) return 1;
  call_begin(&call);
  call_end(&call, 0);
  return call.answer != NO_SHIM;
}

// A parent can ask for the Intel half of a universal program.
static int prefers_intel(const posix_spawnattr_t *attributes) {
#if defined(__APPLE__) && !defined(__x86_64__)
  cpu_type_t first = 0;
  size_t count = 0;
  return attributes && !posix_spawnattr_getbinpref_np(attributes, 1, &first, &count) && first == CPU_TYPE_X86_64;
#else
  return (void)attributes, 0;
#endif
}

static size_t length_of(char *const *environment) {
  size_t length = 0;
  while (environment && environment[length]) length++;
  return length;
}

// `kept` is on the caller's stack, since nothing may allocate between fork and exec.
static char **without_shim(char *const *environment, char **kept) {
  static const char prefix[] = "DYLD_INSERT_LIBRARIES=";
  size_t length = 0;
  for (; environment && *environment; environment++)
    if (strncmp(*environment, prefix, sizeof prefix - 1)) kept[length++] = *environment;
  kept[length] = NULL;
  return kept;
}

INTERPOSE(int, execve, (const char *path, char *const *argv, char *const *environment)) {
  if (can_load_shim(path)) return NEXT(execve)(path, argv, environment);
  char *kept[length_of(environment) + 1];
  return NEXT(execve)(path, argv, without_shim(environment, kept));
}

INTERPOSE(int, posix_spawn,
          (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions,
           const posix_spawnattr_t *attributes, char *const *argv, char *const *environment)) {
  if (!prefers_intel(attributes) && can_load_shim(path))
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, environment);
  char *kept[length_of(environment) + 1];
  return NEXT(posix_spawn)(pid, path, actions, attributes, argv, without_shim(environment, kept));
}
#endif
