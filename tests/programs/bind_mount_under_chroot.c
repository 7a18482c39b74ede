// With "probe", only shows whether this user may have a mount namespace.
#include "program.h"

#include <sys/mount.h>

int main(int argc, char **argv) {
  mkdir("outside/mounted", 0755);
  OK(unshare(CLONE_NEWUSER | CLONE_NEWNS));
  OK(mount("state", "outside/mounted", NULL, MS_BIND, NULL));
  if (argc > 1 && !strcmp(argv[1], "probe")) return 0;
  OK(chroot("outside"));
  OK(chdir("/"));
  tear(OK(open("../../mounted/a", O_WRONLY)));
  return success();
}
