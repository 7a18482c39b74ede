#include "program.h"

#include <linux/aio_abi.h>

int main(void) {
  aio_context_t context = 0;
  struct iocb block = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                       .aio_fildes = OK(open("state/a", O_WRONLY)),
                       .aio_buf = (uintptr_t) "new\n",
                       .aio_nbytes = 4};
  OK(syscall(SYS_io_setup, 1, &context));
  CHECK(syscall(SYS_io_submit, context, 1, (struct iocb *[]){&block}) == 1);
  CHECK(syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, NULL) == 1);
  return success();
}
