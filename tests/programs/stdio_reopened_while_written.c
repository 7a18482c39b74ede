// One thread holds the stream's lock and wants the gate, as the other reopens the stream.
#include "program.h"

static void *print(void *stream) {
  for (int i = 0; i < 200; i++) CHECK(fputs("line\n", stream) >= 0 && fflush(stream) == 0);
  return NULL;
}

int main(void) {
  FILE *stream = fopen("state/a", "a");
  pthread_t printer = start_thread(print, stream);
  for (int i = 0; i < 200; i++) CHECK(freopen("state/a", "a", stream));
  join_thread(printer);
  return success();
}
