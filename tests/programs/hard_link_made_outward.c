#include "program.h"

int main(void) {
  OK(link("state/a", "outside/link"));
  OK(rename("outside/link", "outside/moved"));
  tear(OK(open("outside/moved", O_WRONLY)));
  return success();
}
