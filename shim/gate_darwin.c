#ifdef __APPLE__
#include "gate.h"

#include <pthread.h>

// Not a __thread variable, whose first use allocates.
static pthread_key_t holder;
static int is_prepared;

void prepare_gate(void) {
  is_prepared = pthread_key_create(&holder, NULL) == 0;
}

// libSystem calls wrappers while it is still starting.
int is_libc_ready(void) {
  return is_prepared;
}

int holds_gate(void) {
  return pthread_getspecific(holder) != NULL;
}

void set_holds_gate(int holds) {
  pthread_setspecific(holder, holds ? &holder : NULL);
}

uint64_t thread_id(void) {
  uint64_t id = 0;
  pthread_threadid_np(NULL, &id);
  return id;
}

int open_handle(const char *directory) {
  return open(directory, O_RDONLY | O_CLOEXEC);
}
#endif
