// Finds a keeper's descendants where orphans fall to launchd: by their session, by a variable that they
// inherit, or by a parent that is one. The keeper kills them, and the helper names them.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysctl.h>
#include <unistd.h>

// The keeper's id is in the name, so that a Sideeye below another keeps both marks.
#define FAMILY_MARK "SIDEEYE_KEEPER_%d=1"
enum { MARK_SIZE = 40 };

// Returns NULL on failure. The caller frees the rest.
static inline void *read_sysctl(int *name, unsigned depth, size_t *size) {
  if (sysctl(name, depth, NULL, size, NULL, 0) < 0) return NULL;
  *size += *size / 4 + 4096;
  void *bytes = malloc(*size);
  if (bytes && sysctl(name, depth, bytes, size, NULL, 0) == 0) return bytes;
  return free(bytes), NULL;
}

static inline int bears_mark(pid_t pid, pid_t keeper) {
  char mark[1 + MARK_SIZE] = "";
  size_t size, mark_size = 2 + snprintf(mark + 1, MARK_SIZE, FAMILY_MARK, keeper);
  char *strings = read_sysctl((int[]){CTL_KERN, KERN_PROCARGS2, pid}, 3, &size);
  int is_marked = strings && memmem(strings, size, mark, mark_size);
  return free(strings), is_marked;
}

// Stores those that still run, and returns how many it stored, or -1.
static inline int list_family(pid_t keeper, pid_t *family, int capacity) {
  size_t size;
  struct kinfo_proc *all = read_sysctl((int[]){CTL_KERN, KERN_PROC, KERN_PROC_ALL}, 3, &size);
  if (!all) return -1;
  struct kinfo_proc *end = all + size / sizeof *all;
  time_t start = 0;
  for (struct kinfo_proc *one = all; one < end; one++)
    if (one->kp_proc.p_pid == keeper) start = one->kp_proc.p_starttime.tv_sec;

  int count = 0;
  for (struct kinfo_proc *one = all; one < end && count < capacity; one++) {
    pid_t pid = one->kp_proc.p_pid;
    int is_candidate = pid > 1 && pid != keeper && one->kp_proc.p_stat != SZOMB;
    int is_young = start && one->kp_proc.p_starttime.tv_sec >= start;
    int is_family = is_candidate && (getsid(pid) == keeper || (is_young && bears_mark(pid, keeper)));
    if (is_family) family[count++] = pid;
    if (is_family || !is_candidate) one->kp_eproc.e_ppid = 0;
  }
  for (int parent = 0; parent < count; parent++)
    for (struct kinfo_proc *one = all; one < end && count < capacity; one++)
      if (one->kp_eproc.e_ppid == family[parent]) family[count++] = one->kp_proc.p_pid;
  return free(all), count;
}
