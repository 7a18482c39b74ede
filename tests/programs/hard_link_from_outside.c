#include "program.h"

int main(void) {
  tear(OK(open("outside/link", O_WRONLY)));
  return success();
}
