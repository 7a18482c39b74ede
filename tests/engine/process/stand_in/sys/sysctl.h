// The two sysctls that macOS's keeper uses, answered from /proc, so that its logic can run on Linux.
#pragma once
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { CTL_KERN, KERN_PROC, KERN_PROC_ALL, KERN_PROCARGS2, SZOMB = 'Z' };

struct kinfo_proc {
  struct {
    int p_pid;
    char p_stat;
    struct timeval p_starttime;
  } kp_proc;
  struct {
    int e_ppid;
  } kp_eproc;
};

static size_t read_proc(int pid, const char *name, char *out, size_t capacity) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  FILE *file = fopen(path, "r");
  size_t size = file ? fread(out, 1, capacity, file) : 0;
  if (file) fclose(file);
  return size;
}

static int sysctl(int *name, unsigned depth, void *out, size_t *size, void *new, size_t new_size) {
  (void)depth, (void)new, (void)new_size;
  if (!out) return *size = 1 << 20, 0;
  if (name[1] == KERN_PROCARGS2) {
    size_t used = read_proc(name[2], "cmdline", out, *size);
    return *size = used + read_proc(name[2], "environ", (char *)out + used, *size - used), 0;
  }
  struct kinfo_proc *one = out;
  DIR *all = opendir("/proc");
  for (struct dirent *entry; (entry = readdir(all));) {
    char line[1024] = "";
    if (!read_proc(one->kp_proc.p_pid = atoi(entry->d_name), "stat", line, sizeof line - 1)) continue;
    one += sscanf(strrchr(line, ')'), ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld",
                  &one->kp_proc.p_stat, &one->kp_eproc.e_ppid, &one->kp_proc.p_starttime.tv_sec) == 3;
  }
  closedir(all);
  return *size = (char *)one - (char *)out, 0;
}
