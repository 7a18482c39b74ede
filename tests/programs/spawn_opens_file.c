// posix_spawn opens the file from inside libc.
#include "program.h"

#include <spawn.h>

int main(int argc, char **argv) {
  if (argc > 1) return put(1, "new\n"), 0;
  pid_t child;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, "state/a", O_WRONLY | O_TRUNC, 0);
  CHECK(posix_spawn(&child, argv[0], &actions, NULL, (char *[]){argv[0], "child", NULL}, environ) == 0);
  join_child(child);
  return success();
}
