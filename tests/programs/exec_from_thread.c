// The first thread is in the middle of its calls when another takes over its id.
#include "program.h"

static int progress[2];

static void *execute(void *program) {
  await_byte(progress[0]);
  OK(execl(program, program, "again", NULL));
  return NULL;
}

int main(int argc, char **argv) {
  if (argc > 1) return create("state/a", "new\n"), success();
  int fd = OK(open("state/log", O_WRONLY | O_CREAT, 0644));
  OK(pipe(progress));
  start_thread(execute, argv[0]);
  for (;;) put(fd, "line\n"), put(progress[1], "x");
}
