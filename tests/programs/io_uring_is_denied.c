#include "program.h"

#include <linux/io_uring.h>

int main(void) {
  FAILS(syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0}), ENOSYS);
  replace();
  return success();
}
