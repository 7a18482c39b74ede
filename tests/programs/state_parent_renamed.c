#include "program.h"

int main(void) {
  OK(rename("../project", "../moved"));
  OK(rename("../moved", "../project"));
  replace();
  return success();
}
