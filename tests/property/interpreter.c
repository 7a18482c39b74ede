// Runs a generated program of file operations: a line each, as `name path path number number number number`.
//
//   interpreter run PROGRAM             runs it here
//   interpreter rehearse SETUP PROGRAM  sets up live/, and leaves in killed-K/ what a SIGKILL before operation K does,
//                                       and in killed-K-N/ what one after the Nth change of a copy does
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_STEPS = 256, SLOTS = 3, MOST_BYTES = 1 << 21 };

struct step {
  char name[16], path[64], other[64];
  long slot, offset, length, variant;
};

struct program {
  int count;
  struct step steps[MOST_STEPS];
};

static int fds[SLOTS] = {-1, -1, -1};
static char bytes[MOST_BYTES];

static void require(int holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(2);
}

static void load(const char *path, struct program *program) {
  FILE *file = fopen(path, "r");
  require(file != NULL, path);
  for (struct step *step = program->steps; program->count < MOST_STEPS; step++, program->count++) {
    int fields = fscanf(file, "%15s %63s %63s %ld %ld %ld %ld", step->name, step->path, step->other, &step->slot,
                        &step->offset, &step->length, &step->variant);
    if (fields != 7) break;
  }
  fclose(file);
}

// Few patterns, so that different writes often leave equal files.
static char *pattern(const struct step *step) {
  for (long at = 0; at < step->length; at++) bytes[at] = step->variant == 2 ? at % 251 : "\0x y"[step->variant];
  if (step->variant == 3) memcpy(bytes, "SQLite format 3", 16);
  return bytes;
}

#include "mappings.h"

static long keep(long slot, int fd) {
  if (fd < 0) return fd;
  close(fds[slot]);
  return fds[slot] = fd;
}

static long open_file(const struct step *step) {
  static const int flags[] = {O_RDWR,
                              O_RDWR | O_CREAT,
                              O_WRONLY | O_CREAT | O_TRUNC,
                              O_RDWR | O_CREAT | O_APPEND,
                              O_RDWR | O_CREAT | O_EXCL,
                              O_RDWR | O_TRUNC | O_NOFOLLOW,
                              O_RDONLY | O_CREAT};
  return keep(step->slot, open(step->path, flags[step->variant] | O_NONBLOCK, 0666));
}

static long allocate(const struct step *step) {
  static const int modes[] = {0,
                              FALLOC_FL_KEEP_SIZE,
                              FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                              FALLOC_FL_ZERO_RANGE,
                              FALLOC_FL_COLLAPSE_RANGE,
                              FALLOC_FL_INSERT_RANGE};
  return fallocate(fds[step->slot], modes[step->variant], step->offset, step->length);
}

static long gather(const struct step *step) {
  long half = step->length / 2;
  struct iovec parts[] = {{pattern(step), half}, {bytes + half, step->length - half}};
  return writev(fds[step->slot], parts, 2);
}

static long copy(const struct step *step) {
  int from = open(step->path, O_RDONLY | O_NONBLOCK), to = fds[step->slot];
  off_t offset = step->offset;
  long copied = step->variant % 2 ? sendfile(to, from, NULL, step->length)
                                  : copy_file_range(from, NULL, to, &offset, step->length, 0);
  close(from);
  return copied;
}

static long store_in_bulk(const struct step *step) {
  struct stat status;
  if (fstat(fds[step->slot], &status) || step->offset + step->length > status.st_size) return -1;
  char *mapping = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[step->slot], 0);
  if (mapping == MAP_FAILED) return -1;
  memcpy(mapping + step->offset, pattern(step), step->length);
  return munmap(mapping, status.st_size);
}

static long link_open_file(const struct step *step) {
  char source[32];
  snprintf(source, sizeof source, "/proc/self/fd/%d", fds[step->slot]);
  return linkat(AT_FDCWD, source, AT_FDCWD, step->path, AT_SYMLINK_FOLLOW);
}

static int is_copy(const struct step *step) {
  return !strcmp(step->name, "memcpy") || !strcmp(step->name, "memset") || !strcmp(step->name, "movs") ||
         !strcmp(step->name, "stos");
}

// Any of these may fail: a failing call is a crash point too.
static long perform(const struct step *step) {
  static const int modes[] = {0700, 0755, 0741, 0777};
  const char *path = step->path, *other = step->other;
  int fd = fds[step->slot];
#define ON(word, call)                                                                                                 \
  if (!strcmp(step->name, word)) return call
  ON("open", open_file(step));
  ON("tmpfile", keep(step->slot, open(path, O_RDWR | O_TMPFILE, 0640)));
  ON("dup", keep(step->slot, dup(fds[(step->slot + 1) % SLOTS])));
  ON("seek", lseek(fd, step->offset, SEEK_SET));
  ON("write", write(fd, pattern(step), step->length));
  ON("pwrite", pwrite(fd, pattern(step), step->length, step->offset));
  ON("writev", gather(step));
  ON("copy", copy(step));
  ON("bulk", store_in_bulk(step));
  ON("mmap", map_file(step));
  ON("munmap", munmap(address(step), step->length));
  ON("mremap", remap(step));
  ON("mprotect", protect(step));
  ON("msync", msync(address(step), step->length, step->variant ? MS_SYNC : MS_ASYNC));
  ON("byte", *(volatile char *)address(step) = step->variant);
  ON("word", store_word(step));
  ON("same", __atomic_fetch_add((volatile char *)address(step), 0, __ATOMIC_SEQ_CST));
  ON("read", read_into_mapping(step));
  ON("child", store_in_child(step));
  ON("fork", go_on_in_child());
  if (is_copy(step)) return copy_into_mapping(step);
  ON("ftruncate", ftruncate(fd, step->offset));
  ON("truncate", truncate(path, step->offset));
  ON("fallocate", allocate(step));
  ON("fsync", fsync(fd));
  ON("link", link(path, other));
  ON("flink", link_open_file(step));
  ON("symlink", symlink(other, path));
  ON("rename", rename(path, other));
  ON("noreplace", renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_NOREPLACE));
  ON("exchange", renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_EXCHANGE));
  ON("unlink", unlink(path));
  ON("mkdir", mkdir(path, 0777));
  ON("rmdir", rmdir(path));
  ON("mkfifo", mkfifo(path, 0666));
  ON("chmod", chmod(path, modes[step->variant]));
  ON("fchmod", fchmod(fd, modes[step->variant]));
  ON("marker", write(STDOUT_FILENO, "DONE\n", 5));
  require(0, step->name);
  return -1;
}

static void try_to_perform(const struct step *step) {
  if (!sigsetjmp(after_fault, 1)) perform(step);
}

static void run(const struct program *program, int count) {
  for (int index = 0; index < count; index++) {
    // This fails and changes nothing. It shows in a journal where each operation begins.
    rmdir("state/tick/tick");
    try_to_perform(&program->steps[index]);
  }
}

// With `changes`, it dies so far into the next operation. Returns false where that makes fewer.
static int run_and_die(const char *directory, const struct program *setup, const struct program *program, int count,
                       int changes) {
  pid_t child = fork();
  if (!child) {
    require(!mkdir(directory, 0777) && !chdir(directory), directory);
    run(setup, setup->count);
    for (int slot = 0; slot < SLOTS; slot++) close(fds[slot]), fds[slot] = -1;
    unmap_all();
    run(program, count);
    if (!(watch.changes_left = changes)) raise(SIGKILL);
    try_to_perform(&program->steps[count]);
    _exit(0);
  }
  int status;
  require(waitpid(child, &status, 0) == child &&
              (WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : changes && !status),
          directory);
  return status != 0;
}

int main(int argc, char **argv) {
  static struct program setup, program;
  signal(SIGPIPE, SIG_IGN);
  signal(SIGSEGV, on_fault);
  signal(SIGBUS, on_fault);
  signal(SIGTRAP, after_instruction);
  umask(022);
  load(argv[argc - 1], &program);
  if (!strcmp(argv[1], "run")) return run(&program, program.count), 0;
  load(argv[2], &setup);
  run_and_die("live", &setup, &program, 0, 0);
  for (int count = 0; count <= program.count; count++) {
    char directory[32];
    snprintf(directory, sizeof directory, "killed-%d", count);
    run_and_die(directory, &setup, &program, count, 0);
    for (int changes = 1; is_copy(&program.steps[count]); changes++) {
      snprintf(directory, sizeof directory, "killed-%d-%d", count, changes);
      if (!run_and_die(directory, &setup, &program, count, changes)) break;
    }
  }
  return 0;
}
