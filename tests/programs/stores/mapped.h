// Shared by the programs that store through a mapping of state/db, which holds four pages of zeros.
#pragma once
#include "../program.h"

#include <setjmp.h>

enum { PAGE = 4096, SIZE = 4 * PAGE };

static inline volatile char *map_db(int access) {
  return map_shared(OK(open("state/db", O_RDWR)), SIZE, access);
}

static inline volatile char *map_writable(void) {
  return map_db(PROT_READ | PROT_WRITE);
}

static inline int is_blocked(int signal) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, signal);
}

static inline void block_all(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
}

static sigjmp_buf after_fault;
static void *volatile fault_address;

static inline void note_fault(int signal, siginfo_t *info, void *context) {
  (void)context;
  fault_address = info->si_addr;
  siglongjmp(after_fault, signal);
}

static inline void handle_faults(void) {
  struct sigaction action = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO};
  OK(sigaction(SIGSEGV, &action, NULL));
  OK(sigaction(SIGBUS, &action, NULL));
}

// Returns the signal that a store raises, if any.
static inline int try_store(volatile char *address) {
  int signal = sigsetjmp(after_fault, 1);
  if (!signal) *address = 1;
  CHECK(!signal || fault_address == address);
  return signal;
}
