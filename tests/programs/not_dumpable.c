#include "program.h"

int main(void) {
  OK(prctl(PR_SET_DUMPABLE, 0));
  char path[4200];
  snprintf(path, sizeof path, "%s/a", getenv("SIDEEYE_STATE_DIR"));
  create(path, "new\n");
  return success();
}
