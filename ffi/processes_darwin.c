// What /proc tells of a process on Linux.
#include "helper.h"

#include "family_darwin.h"

#include <libproc.h>
#include <sys/mman.h>

EXPORT int se_family(int keeper, pid_t *out, int capacity) {
  return or_errno(list_family(keeper, out, capacity));
}

// Returns the name's length, and 0 for a process that is gone or hidden.
EXPORT int se_process_name(int pid, char *out, int capacity) {
  return proc_name(pid, out, capacity);
}

struct identities {
  char *text;
  int used, capacity;
};

// As se_stat gives them, where a device number has a sign.
static void add(struct identities *list, const struct vinfo_stat *file) {
  char identity[48];
  int size = 1 + snprintf(identity, sizeof identity, "%d:%lld", (dev_t)file->vst_dev, (long long)file->vst_ino);
  if (list->used + size <= list->capacity) memcpy(list->text + list->used, identity, size);
  list->used += size;
}

// The identities of the files that a process has open or mapped for writing, even privately. Returns the room
// needed, as se_list does.
EXPORT int se_writable_files(int pid, char *out, int capacity) {
  // libproc fails with 0.
  int size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, NULL, 0);
  if (size <= 0) return -errno;
  struct proc_fdinfo *fds = malloc(size);
  if (!fds) return -ENOMEM;
  struct identities list = {out, 0, capacity};
  int count = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, fds, size) / (int)sizeof *fds;
  for (int i = 0; i < count; i++) {
    struct vnode_fdinfo file;
    if (fds[i].proc_fdtype == PROX_FDTYPE_VNODE &&
        proc_pidfdinfo(pid, fds[i].proc_fd, PROC_PIDFDVNODEINFO, &file, sizeof file) > 0 &&
        file.pfi.fi_openflags & FWRITE)
      add(&list, &file.pvi.vi_stat);
  }
  free(fds);
  struct proc_regionwithpathinfo region;
  for (uint64_t at = 0; proc_pidinfo(pid, PROC_PIDREGIONPATHINFO, at, &region, sizeof region) > 0;) {
    const struct vinfo_stat *file = &region.prp_vip.vip_vi.vi_stat;
    if (file->vst_ino && region.prp_prinfo.pri_protection & PROT_WRITE) add(&list, file);
    uint64_t next = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size;
    if (next <= at) break;
    at = next;
  }
  return list.used;
}
