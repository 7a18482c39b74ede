// Does what its arguments say, in the state. Each is VERB or VERB:NAME or VERB:NAME:OTHER.
#include "../../../programs/program.h"

static int fd = -1;
static char *mapped;

static void put_many(char letter, size_t size) {
  char *bytes = malloc(size);
  CHECK(write(fd, memset(bytes, letter, size), size) == (ssize_t)size);
  free(bytes);
}

static void step(const char *verb, const char *name, const char *other) {
#define IS(word) (strcmp(verb, word) == 0)
  if (IS("create"))
    fd = OK(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644));
  else if (IS("create-dsync"))
    fd = OK(open(name, O_WRONLY | O_CREAT | O_DSYNC, 0644));
  else if (IS("unnamed"))
    fd = OK(open(".", O_WRONLY | O_TMPFILE, 0644));
  else if (IS("open"))
    fd = OK(open(name, O_WRONLY));
  else if (IS("append"))
    fd = OK(open(name, O_WRONLY | O_APPEND));
  else if (IS("write"))
    put(fd, name);
  else if (IS("fill"))
    put_many(*name, atol(other));
  else if (IS("fsync"))
    OK(fsync(name ? OK(open(name, O_RDONLY)) : fd));
  else if (IS("fdatasync"))
    OK(fdatasync(fd));
  else if (IS("syncfs"))
    OK(syncfs(fd));
  else if (IS("range"))
    OK(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER));
  else if (IS("rename"))
    OK(rename(name, other));
  else if (IS("unlink"))
    OK(unlink(name));
  else if (IS("mkdir"))
    OK(mkdir(name, 0755));
  else if (IS("resize"))
    OK(ftruncate(fd, atol(name)));
  else if (IS("reserve"))
    OK(fallocate(fd, FALLOC_FL_KEEP_SIZE, other ? atol(other) : 0, atol(name)));
  else if (IS("allocate"))
    OK(fallocate(fd, 0, 0, atol(name)));
  else if (IS("posix-allocate"))
    CHECK(posix_fallocate(fd, 0, atol(name)) == 0);
  else if (IS("store"))
    memcpy(mapped = map_shared(OK(open(name, O_RDWR)), 3, PROT_WRITE), other, 3);
  else if (IS("msync"))
    OK(msync(mapped, 3, MS_SYNC));
  else if (IS("ack"))
    put(1, "ACK\n");
  else if (IS("name")) {
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    OK(linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW));
  } else
    CHECK(!"a known verb");
}

int main(int count, char **words) {
  OK(chdir("state"));
  for (int i = 1; i < count; i++) {
    const char *verb = strtok(words[i], ":"), *name = strtok(NULL, ":");
    step(verb, name, strtok(NULL, ":"));
  }
  return 0;
}
