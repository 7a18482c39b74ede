// A full buffer, fflush, fclose and exit each write.
#include "program.h"

int main(void) {
  static char buffer[4096], filler[4096];
  FILE *stream = fopen("state/tmp", "w");
  CHECK(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
  CHECK(fputc('x', stream) == 'x' && fwrite(filler, sizeof filler, 1, stream) == 1);
  CHECK(fflush(stream) == 0);
  CHECK(fputs("end\n", stream) >= 0 && fclose(stream) == 0);
  CHECK((stream = fopen("state/a", "w")) && fprintf(stream, "new %d\n", 1) > 0);
  return success();
}
