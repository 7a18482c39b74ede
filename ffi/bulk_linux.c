// Reading, making and removing many small files, which costs far more through one call from JavaScript for each step.
#include "files.h"

#include <dirent.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum { LARGEST_SMALL_FILE = 64 * 1024 };

static int is_small_file(int dir, const char *name, struct file_status *s, int room) {
  return se_stat(dir, name, 0, s) == 0 && S_ISREG(s->mode) && s->links == 1 && s->size <= s->allocated &&
         s->size <= LARGEST_SMALL_FILE && s->size <= room;
}

// Returns how many bytes it stored. The status of a name that it did not read has no links.
EXPORT int se_read_files(int dir, const char *name, int count, struct file_status *s, char *bytes, int capacity) {
  int used = 0;
  for (; count--; name += strlen(name) + 1, s++) {
    // Merely opening a FIFO or a device has effects.
    int fd = is_small_file(dir, name, s, capacity - used) ? se_open(dir, name, READ, 0) : -1;
    int is_whole = fd >= 0 && is_small_file(fd, "", s, capacity - used) && flistxattr(fd, NULL, 0) <= 0 &&
                   read(fd, bytes + used, (size_t)s->size) == (ssize_t)s->size;
    if (fd >= 0) close(fd);
    if (is_whole)
      used += (int)s->size;
    else
      s->links = 0;
  }
  return used;
}

// Marks each name that is a directory, has a change time from `since` on, or cannot be looked at.
EXPORT void se_mark_recent(int dir, const char *name, int count, int64_t since, uint8_t *marks) {
  for (struct file_status s; count--; name += strlen(name) + 1)
    *marks++ = se_stat(dir, name, 0, &s) < 0 || S_ISDIR(s.mode) || s.high_times[2] || s.low_times[2] >= since;
}

// As `createFiles` in bulk.ts lays it out. The name, its NUL and the bytes follow, padded to a multiple of 8.
struct new_file {
  uint64_t atime, mtime;
  uint32_t mode, name_size, size, padding;
};

static struct timespec from_nanoseconds(uint64_t time) {
  return (struct timespec){time / 1000000000, time % 1000000000};
}

// Stores the device and inode number of each file that it made whole, and leaves the others' alone.
EXPORT void se_create_files(const char *directory, const char *batch, int count, int64_t *identities) {
  int dir = se_open(AT_FDCWD, directory, READ | DIRECTORY, 0);
  for (int i = 0; dir >= 0 && i < count; i++) {
    const struct new_file *file = (const void *)batch;
    const char *name = (const char *)(file + 1);
    batch = name + ((file->name_size + file->size + 7) & ~7u);
    int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    struct stat s;
    struct timespec times[] = {from_nanoseconds(file->atime), from_nanoseconds(file->mtime)};
    int is_whole = fd >= 0 && write(fd, name + file->name_size, file->size) == (ssize_t)file->size &&
                   fstat(fd, &s) == 0 && ((s.st_mode & 07777) == file->mode || fchmod(fd, file->mode) == 0) &&
                   futimens(fd, times) == 0;
    if (fd >= 0 && close(fd) == 0 && is_whole) identities[2 * i] = s.st_dev, identities[2 * i + 1] = s.st_ino;
  }
  if (dir >= 0) close(dir);
}

enum { MOST_THREADS = 4, DEEPEST = 32, NAMES_BEFORE_THREADS = 128 };

struct share {
  const char *top;
  unsigned index, count, directories;
  size_t names_left;
};

// Every thread visits every directory, and empties its own share of them. One that is alone removes them too.
static void remove_share(struct share *share, int parent, const char *name, int depth) {
  int dir = se_open(parent, name, READ | DIRECTORY, 0), is_own = share->directories++ % share->count == share->index;
  DIR *listing = dir < 0 ? NULL : fdopendir(dir);
  for (struct dirent *entry; listing && share->names_left && (entry = readdir(listing));) {
    share->names_left--;
    if (entry->d_type == DT_REG && is_own) unlinkat(dir, entry->d_name, 0);
    if (entry->d_type == DT_DIR && depth < DEEPEST && strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
      remove_share(share, dir, entry->d_name, depth + 1);
  }
  if (listing) closedir(listing);
  if (share->count == 1) unlinkat(parent, name, AT_REMOVEDIR);
}

static void *remove_in_thread(void *share) {
  remove_share(share, AT_FDCWD, ((struct share *)share)->top, 0);
  return NULL;
}

// Removes what is easily reached, following no symlink. The caller removes the rest.
EXPORT void se_remove_files(const char *top) {
  struct share alone = {top, 0, 1, 0, NAMES_BEFORE_THREADS};
  remove_in_thread(&alone);
  if (alone.names_left) return;
  long cores = sysconf(_SC_NPROCESSORS_ONLN);
  unsigned count = cores < 1 ? 1 : cores > MOST_THREADS ? MOST_THREADS : cores, started = 0;
  struct share shares[MOST_THREADS];
  pthread_t threads[MOST_THREADS];
  for (unsigned i = 0; i < count; i++) shares[i] = (struct share){top, i, count, 0, SIZE_MAX};
  for (unsigned i = 1; i < count; i++)
    started += !pthread_create(&threads[started], NULL, remove_in_thread, &shares[i]);
  remove_in_thread(&shares[0]);
  while (started) pthread_join(threads[--started], NULL);
}
