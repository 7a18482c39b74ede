#include "program.h"

int main(int argc, char **argv) {
  CHECK(argc == 2);
  char path[64];
  snprintf(path, sizeof path, "%s/%ld", argv[1], OK(open("state/a", O_RDONLY)));
  create(path, "new\n");
  return success();
}
