// As in `sort a | sponge a`: with the producer alone killed, the consumer would commit half.
#include "program.h"

int main(void) {
  int ends[2];
  OK(pipe(ends));
  pid_t consumer = OK(fork());
  if (!consumer) {
    char text[16] = "";
    OK(close(ends[1]));
    for (long have = 0, got; (got = OK(read(ends[0], text + have, 8)));) have += got;
    create("state/tmp", text);
    return OK(rename("state/tmp", "state/a"));
  }
  put(ends[1], "ne");
  create("state/progress", "half\n");
  put(ends[1], "w\n");
  OK(close(ends[1]));
  join_child(consumer);
  return success();
}
