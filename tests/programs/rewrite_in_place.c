#include "program.h"

int main(void) {
  create("state/a", "new\n");
  return success();
}
