// rename does nothing where both names are links to one file.
#include "program.h"

int main(void) {
  OK(link("state/a", "state/second"));
  OK(rename("state/a", "state/second"));
  OK(rename("state/a", "state/a"));
  replace();
  check_holds("state/second", "old\n");
  return success();
}
