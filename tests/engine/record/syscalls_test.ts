// Holds the table of system calls against the kernel's headers.
import assert from "node:assert/strict";
import { COMMAND_CALLS } from "../../../engine/record/command_calls.ts";
import { LOCK_NUMBERS } from "../../../engine/record/lock_calls.ts";
import { SYSCALLS } from "../../../engine/record/syscalls.ts";
import { scratchTest } from "../../support/scratch.ts";

/** From Linux 5.1 on, a new call has one number everywhere. Older headers lack these. */
const NEWER_THAN_SOME_HEADERS = { openat2: 437, fchmodat2: 452, setxattrat: 463, removexattrat: 466 };

/** Every call whose name suggests that it changes a file, and why it is not in the table. */
const LEFT_OUT = {
  "changes nothing that a world holds": "file_setattr munmap mremap remap_file_pages",
  "only reads":
    "readlink readlinkat getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr flistxattr listxattrat",
  "is not about files": "process_vm_writev vmsplice mq_open mq_unlink perf_event_open pidfd_open memfd_create " +
    "timer_create timerfd_create epoll_create epoll_create1 create_module landlock_create_ruleset mbind " +
    "map_shadow_stack mq_getsetattr sched_setattr pkey_alloc",
  "needs a ring, which io_uring_setup is denied": "io_uring_enter io_uring_register",
  "needs privileges, and is left to reconciliation": "open_by_handle_at open_tree open_tree_attr fsopen mount_setattr",
};
const SUSPECT =
  /write|open|creat|trunc|alloc|link|rename|mk|rmdir|sync|splice|sendfile|copy_f|ch(mod|own)|utime|xattr|setattr|map|mprotect|uring|bind/;

/** The generic numbers are aarch64's, and every architecture installs their header. */
const HEADERS = {
  aarch64: "#define __ARCH_WANT_RENAMEAT\n#include <asm-generic/unistd.h>",
  ...Deno.build.arch === "x86_64" ? { x86_64: "#include <asm/unistd.h>" } : {},
};

async function numbersIn(s, header) {
  s.write({ "numbers.c": `${header}\n` });
  const macros = new Map(
    Array.from((await s.sh("cc -E -dM numbers.c")).matchAll(/^#define (__NR\w+) (\w+)$/gm), (m) => [m[1], m[2]]),
  );
  const named = [...macros].filter(([macro]) => macro.startsWith("__NR_"));
  return Object.fromEntries(named.map(([macro, value]) => [macro.slice(5), +(macros.get(value) ?? value)]));
}

const kernelName = ({ name }) => name.split(" ")[0];

for (const [arch, header] of Object.entries(HEADERS)) {
  scratchTest(`SYSCALLS has the kernel's numbers for ${arch}`, async (s) => {
    const numbers = { ...NEWER_THAN_SOME_HEADERS, ...await numbersIn(s, header) };
    assert.deepEqual(
      SYSCALLS.map((call) => [call.name, call.numbers[arch]]),
      SYSCALLS.map((call) => [call.name, numbers[kernelName(call)]]),
    );
    assert.deepEqual(LOCK_NUMBERS[arch], { flock: numbers.flock, fcntl: numbers.fcntl });
    for (const row of COMMAND_CALLS) assert.equal(row[arch === "x86_64" ? 1 : 2], numbers[row[0]], row[0]);
  });

  scratchTest(`SYSCALLS leaves out no call of ${arch} without a reason`, async (s) => {
    const known = new Set([...SYSCALLS.map(kernelName), ...Object.values(LEFT_OUT).join(" ").split(" ")]);
    const suspects = Object.keys(await numbersIn(s, header)).filter((name) => SUSPECT.test(name));
    assert.ok(suspects.includes("pwritev2"));
    assert.deepEqual(suspects.filter((name) => !known.has(name)), []);
  });
}
