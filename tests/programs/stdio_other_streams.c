#include "program.h"

#include <wchar.h>

int main(void) {
  FILE *stream = fopen("state/wide", "wx");
  CHECK(stream && fwprintf(stream, L"wide\n") > 0);
  CHECK(freopen("state/second", "a", stream) && fputs("appended\n", stream) >= 0 && fclose(stream) == 0);
  CHECK(!fopen("state/wide", "wx") && errno == EEXIST);
  CHECK((stream = fopen64("state/a", "r+")) && setvbuf(stream, NULL, _IONBF, 0) == 0);
  CHECK(fputs("ne", stream) >= 0 && fputs("w\n", stream) >= 0);
  OK(remove("state/wide"));
  return success();
}
