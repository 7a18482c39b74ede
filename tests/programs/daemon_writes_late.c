// The daemon starts its work only once the operation is gone.
#include "program.h"

int main(void) {
  int ends[2];
  OK(pipe(ends));
  if (!OK(fork())) {
    OK(setsid());
    OK(close(ends[1]));
    CHECK(read(ends[0], &(char){0}, 1) == 0);
    create("state/a", "new\n");
    return success();
  }
}
