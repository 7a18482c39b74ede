#include "program.h"

int main(void) {
  replace();
  return success();
}
