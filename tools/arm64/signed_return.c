// Built with -mbranch-protection, the only way from unlink() to a line of source is through a signed return address.
#include <asm/hwcap.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

__attribute__((nodebug, noinline)) static int remove_list(void) {
  return unlink("state/list");
}

int main(void) {
  if (!(getauxval(AT_HWCAP) & HWCAP_PACA)) return fputs("This processor signs nothing\n", stderr), 1;
  if (remove_list() != 0) return 1;
  FILE *list = fopen("state/list", "w");
  return !list || fputs("new\n", list) < 0 || fclose(list) != 0;
}
