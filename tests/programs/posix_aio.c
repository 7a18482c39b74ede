// libc's helper thread writes from inside libc.
#include "program.h"

#include <aio.h>

int main(void) {
  struct aiocb block = {.aio_fildes = OK(open("state/a", O_WRONLY | O_TRUNC)), .aio_buf = "new\n", .aio_nbytes = 4};
  OK(aio_write(&block));
  OK(aio_suspend((const struct aiocb *[]){&block}, 1, NULL));
  CHECK(aio_return(&block) == 4);
  return success();
}
