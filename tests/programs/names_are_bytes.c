#include "program.h"

int main(void) {
  OK(mkdir("state/\xfe\n", 0755));
  create("state/\xfe\n/\xc3", "new\n");
  OK(unlink("state/caf\xe9"));
  OK(rename("state/\xfe\n/\xc3", "state/caf\xe9"));
  return success();
}
