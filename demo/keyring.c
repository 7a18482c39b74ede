// The demo's target: a tool that keeps one signing key in $SIDEEYE_STATE_DIR/key.json.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static void must(int succeeded, const char *what) {
  if (succeeded) return;
  perror(what);
  exit(1);
}

// Returns the key's generation, or 0 when there is no usable key.
static int load_key(void) {
  FILE *file = fopen("key.json", "r");
  int generation = 0;
  char secret[17];
  if (!file) return 0;
  int fields = fscanf(file, "{\"generation\": %d, \"secret\": \"%16[0-9a-f]\"}", &generation, secret);
  fclose(file);
  return fields == 2 && strlen(secret) == 16 ? generation : 0;
}

static void write_key(const char *path, int generation) {
  unsigned long long secret;
  must(getentropy(&secret, sizeof secret) == 0, "getentropy");
  char text[80];
  int size = snprintf(text, sizeof text, "{\"generation\": %d, \"secret\": \"%016llx\"}\n", generation, secret);
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  must(fd >= 0, path);
  must(write(fd, text, size) == size, path);
  must(fsync(fd) == 0, path);
  must(close(fd) == 0, path);
}

static void rotate(void) {
  write_key("key.json.tmp", load_key() + 1);
  must(unlink("key.json") == 0, "unlink"); // The bug: rename would replace the old key in one step.
  must(rename("key.json.tmp", "key.json") == 0, "rename");
  puts("rotated");
}

// The lie: it takes any file that looks like a key for the key.
static int doctor_says_healthy(void) {
  return access("key.json", F_OK) == 0 || access("key.json.tmp", F_OK) == 0;
}

// Whatever the doctor says must be true: healthy exactly when a key loads.
static int check(void) {
  int healthy = doctor_says_healthy(), loads = load_key() > 0;
  if (healthy == loads) return 0;
  printf("doctor says %s, but %s\n", healthy ? "healthy" : "broken", loads ? "the key loads" : "no key can be loaded");
  return 1;
}

int main(int count, char **arguments) {
  const char *state = getenv("SIDEEYE_STATE_DIR"), *command = count == 2 ? arguments[1] : "";
  if (state) must(chdir(state) == 0, state);
  if (!strcmp(command, "init")) return write_key("key.json", 1), 0;
  if (!strcmp(command, "rotate")) return rotate(), 0;
  if (!strcmp(command, "doctor")) return puts(doctor_says_healthy() ? "healthy" : "broken"), 0;
  if (!strcmp(command, "check")) return check();
  fputs("usage: keyring init|rotate|doctor|check\n", stderr);
  return 2;
}
