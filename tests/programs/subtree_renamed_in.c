#include "program.h"

int main(void) {
  OK(mkdir("outside/tree", 0755));
  OK(mkdir("outside/tree/deep", 0700));
  create("outside/tree/deep/file", "arrives\n");
  OK(symlink("deep/file", "outside/tree/symlink"));
  OK(link("outside/tree/deep/file", "outside/tree/link"));
  OK(link("state/a", "outside/tree/a"));
  OK(rename("outside/tree", "state/tree"));
  put(OK(open("state/tree/link", O_WRONLY | O_APPEND)), "more\n");
  tear(OK(open("state/tree/a", O_WRONLY)));
  return success();
}
