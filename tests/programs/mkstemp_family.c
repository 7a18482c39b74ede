#include "program.h"

#define PATTERN(suffix)                                                                                                \
  (char[]) {                                                                                                           \
    "state/tmpXXXXXX" suffix                                                                                           \
  }

int main(void) {
  OK(mkstemp64(PATTERN("")));
  CHECK(fcntl(OK(mkostemp(PATTERN(""), O_CLOEXEC)), F_GETFD) == FD_CLOEXEC);
  OK(mkstemps(PATTERN(".x"), 2));
  OK(mkostemps(PATTERN(".x"), 2, O_APPEND));
  CHECK(mkdtemp(PATTERN("")));
  FAILS(mkstemp(PATTERN("!")), EINVAL);
  char *path = PATTERN("");
  put(OK(mkstemp(path)), "new\n");
  OK(rename(path, "state/a"));
  return success();
}
