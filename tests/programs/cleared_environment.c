#include "program.h"

int main(int argc, char **argv) {
  if (argc == 1) OK(execve(argv[0], (char *[]){argv[0], "again", NULL}, (char *[]){NULL}));
  create("state/a", "new\n");
  return success();
}
