#include "gate.h"

#include <dlfcn.h>
#include <sys/syscall.h>

static __thread __attribute__((tls_model("initial-exec"))) int is_holder;

void *next_function(const char *name, void **cache) {
  void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
  if (function) return function;
  int saved = errno;
  function = dlsym(RTLD_NEXT, name);
  __atomic_store_n(cache, function, __ATOMIC_RELAXED);
  errno = saved;
  return function;
}

void prepare_gate(void) {}

int is_libc_ready(void) {
  return environ != NULL;
}

int holds_gate(void) {
  return is_holder;
}

void set_holds_gate(int holds) {
  is_holder = holds;
}

uint64_t thread_id(void) {
  return syscall(SYS_gettid);
}

int open_handle(const char *directory) {
  return syscall(SYS_openat, AT_FDCWD, directory, O_PATH | O_CLOEXEC);
}
