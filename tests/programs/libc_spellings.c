// Built plain, with 64-bit names and fortified, this reaches each of libc's names for a call.
#include "program.h"

// Flags that the compiler cannot see select the fortified names.
static volatile int for_writing = O_WRONLY;

int main(void) {
  struct iovec part = {"x", 1};
  int state = OK(open("state", O_PATH)), source = OK(open("state/a", O_RDONLY)), ends[2];
  int fd = OK(creat("state/tmp", 0644));
  OK(open("state/tmp", for_writing));
  OK(openat(state, "tmp", for_writing));

  put(fd, "0123456789");
  OK(writev(fd, &part, 1));
  OK(pwrite(fd, "y", 1, 1));
  OK(pwritev(fd, &part, 1, 2));
  OK(pwritev2(fd, &part, 1, 3, 0));
  OK(lseek(fd, 4, SEEK_SET));
  OK(sendfile(fd, source, NULL, 1));
  OK(copy_file_range(source, NULL, fd, &(off64_t){5}, 1, 0));
  OK(pipe(ends));
  put(ends[1], "z");
  OK(splice(ends[0], NULL, fd, &(off64_t){6}, 1, 0));
  check_holds("state/tmp", "0yxxolz789x");

  OK(truncate("state/tmp", 9));
  OK(ftruncate(fd, 8));
  OK(fallocate(fd, 0, 0, 20));
  CHECK(posix_fallocate(fd, 0, 30) == 0);
  OK(fsync(fd));
  OK(fdatasync(fd));

  OK(link("state/tmp", "state/b"));
  OK(linkat(state, "tmp", state, "c", 0));
  OK(symlink("a", "state/d"));
  OK(symlinkat("a", state, "e"));
  OK(mkdir("state/f", 0755));
  OK(mkdirat(state, "g", 0755));
  OK(mkfifo("state/h", 0644));
  OK(mkfifoat(state, "i", 0644));
  OK(mknod("state/j", S_IFREG | 0644, 0));
  OK(mknodat(state, "k", S_IFREG | 0644, 0));
  struct sockaddr_un address = {AF_UNIX, "state/l"};
  OK(bind(OK(socket(AF_UNIX, SOCK_STREAM, 0)), (struct sockaddr *)&address, sizeof address));
  OK(unlink("state/b"));
  OK(unlinkat(state, "c", 0));
  OK(rmdir("state/f"));
  OK(unlinkat(state, "g", AT_REMOVEDIR));
  OK(rename("state/tmp", "state/m"));
  OK(renameat(state, "m", state, "n"));
  OK(renameat2(state, "n", state, "a", 0));
  return success();
}
