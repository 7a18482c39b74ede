// waitpid(-1) always prefers the newest tracee, so those that stop without pause would keep an older one stopped for
// ever. Now and then, and for as long as that finds several, all the stops are therefore taken and served in turn.
#pragma once
#include <sys/wait.h>

enum { MOST_TAKEN = 1024, WAITS_BETWEEN_ROUNDS = 32 };

struct round {
  int waits_left, is_serving, count;
  struct {
    int tid, status;
  } taken[MOST_TAKEN];
};

static inline int place_in_round(const struct round *round, int tid) {
  int at = round->count - 1;
  while (at >= 0 && round->taken[at].tid != tid) at--;
  return at;
}

// Comes before each waitpid(-1) with these flags, and returns 0 where that is to decide.
static inline int next_in_round(struct round *round, int *status, int flags) {
  if (!round->is_serving) {
    if (round->waits_left > 0) return round->waits_left--, 0;
    for (int tid; round->count < MOST_TAKEN && (tid = waitpid(-1, status, flags | WNOHANG)) > 0;) {
      // A thread's later report makes its stop void.
      int at = place_in_round(round, tid);
      if (at >= 0) round->taken[at] = round->taken[--round->count];
      // An end is never kept back, since its id is now free for another process.
      if (!WIFSTOPPED(*status)) return tid;
      round->taken[round->count].tid = tid, round->taken[round->count++].status = *status;
    }
    round->waits_left = round->count > 1 ? 0 : WAITS_BETWEEN_ROUNDS;
    if (!round->count) return 0;
  }
  round->is_serving = --round->count > 0;
  *status = round->taken[round->count].status;
  return round->taken[round->count].tid;
}
