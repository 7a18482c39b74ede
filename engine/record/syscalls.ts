// Every system call that can change a file: its numbers, when the filter stops it, and what its arguments mean.
//
// Left to reconciliation: open_by_handle_at with O_TRUNC, quotactl, and loop devices and mounts that write into the
// state, which all need privileges; core dumps; and a file system's private ioctls. file_setattr changes nothing
// that a world holds. Nor do sync, syncfs, msync and sync_file_range, which are here for the power-loss model.
import type { Bytes } from "../../ffi/bytes.ts";
import { OWN_CALL } from "../../ffi/step.ts";
import type { Range } from "../journal/tree/content.ts";
import { AT_FDCWD, type Durability, durabilityOfOpen, type Request, type Source, type Target } from "./request.ts";

/** A stopped call's arguments. Reading memory that the kernel will also refuse gives undefined. */
export interface Arguments {
  int(index: number): number;
  long(index: number): number;
  text(address: number): Bytes | undefined;
  memory(address: number, size: number): DataView | undefined;
}

export type Verdict = "stop" | "allow" | "pretend";

/** The first test that holds of an argument's low 32 bits decides. With none that holds, the call is allowed. */
export type FilterTest = { argument: number; then: Verdict } & ({ anyOf: number } | { is: number } | { isNot: number });

/** A range is of addresses that are about to become writable. */
export type Decoded = Omit<Request, "function"> | Range | "deny" | "new code" | undefined;

export interface Syscall {
  name: string;
  numbers: { x86_64: number; aarch64?: number };
  /** Without this, the call always stops. */
  filter?: FilterTest[];
  decode(a: Arguments): Decoded;
}

const IS_ARM = Deno.build.arch === "aarch64";
const O_CREAT = 0o100, O_EXCL = 0o200, O_TRUNC = 0o1000, O_PATH = 0o10000000, O_UNNAMED = 0o20000000;
const O_WRONLY = 1, O_NOFOLLOW = IS_ARM ? 0o100000 : 0o400000, O_DIRECTORY = IS_ARM ? 0o40000 : 0o200000;
export const O_APPEND = 0o2000;
const O_NONBLOCK = 0o4000;
const CAN_CHANGE = 0o3 | O_CREAT | O_TRUNC;
const AT_SYMLINK_NOFOLLOW = 0x100, AT_REMOVEDIR = 0x200, AT_SYMLINK_FOLLOW = 0x400, AT_EMPTY_PATH = 0x1000;
const PROT_WRITE = 2, PROT_EXEC = 4, MAP_SHARED = 1, MAP_ANONYMOUS = 0x20, MS_SYNC = 4;
const FALLOC_FL_KEEP_SIZE = 1, RESOLVE_IN_ROOT = 0x10, PR_SET_DUMPABLE = 4, AF_UNIX = 1;

/** FICLONE and FICLONERANGE. */
const CLONING_IOCTLS = [0x40049409, 0x4020940d];
/** FS_IOC_UNRESVSP, FS_IOC_UNRESVSP64 and FS_IOC_ZERO_RANGE: fallocate by older names. */
const ZEROING_IOCTLS = [0x40305829, 0x4030582b, 0x40305839];

const descriptor = (a: Arguments, index: number): Target => ({ fd: a.int(index) });
/** An unreadable path is empty, and like an empty one makes the call fail. */
export const path = (a: Arguments, index: number): Target => ({ fd: AT_FDCWD, path: a.text(a.long(index)) ?? "" });

/** A directory descriptor and the path after it. */
export function pathAt(a: Arguments, index: number, flags = 0): Target {
  const name = a.text(a.long(index + 1)) ?? "";
  return { fd: a.int(index), path: !name && flags & AT_EMPTY_PATH ? undefined : name };
}

function opening(target: () => Target, flags: number): Decoded {
  if (!(flags & CAN_CHANGE) || flags & O_PATH) return undefined;
  const creates = (flags & O_CREAT) !== 0;
  return {
    action: "open",
    target: target(),
    follows: !(flags & O_NOFOLLOW) && !(creates && flags & O_EXCL),
    truncates: (flags & O_TRUNC) !== 0,
    creates: flags & O_UNNAMED ? "unnamed" : creates ? "named" : undefined,
    appends: (flags & O_APPEND) !== 0,
    isNonBlocking: (flags & O_NONBLOCK) !== 0,
    durability: durabilityOfOpen(flags),
  };
}

function openat2(a: Arguments): Decoded {
  const how = a.memory(a.long(2), 24);
  const isRoot = how && (how.getUint32(16, true) & RESOLVE_IN_ROOT) !== 0;
  return how && opening(() => ({ ...pathAt(a, 0), isRoot }), how.getUint32(0, true));
}

function writing(
  a: Arguments,
  fd: number,
  offset = -1,
  mayBlock = false,
  durability?: Durability,
): Omit<Request, "function"> {
  return { action: "write", target: descriptor(a, fd), offset: offset < 0 ? undefined : offset, mayBlock, durability };
}

function writingBuffer(a: Arguments, offset?: number): Decoded {
  const length = a.long(2), buffers: Range[] = [[a.long(1), a.long(1) + length]];
  return { ...writing(a, 0, offset), length, payload: { argument: 2, buffers } };
}

function writingVector(a: Arguments, offset?: number, durability?: Durability): Decoded {
  const IOV_MAX = 1024, count = Math.min(a.int(2), IOV_MAX), vector = count > 0 && a.memory(a.long(1), 16 * count);
  const buffers = !vector ? [] : Array.from({ length: count }, (_, index): Range => {
    const address = Number(vector.getBigUint64(16 * index, true));
    return [address, address + Number(vector.getBigUint64(16 * index + 8, true))];
  });
  const length = buffers.reduce((sum, [from, to]) => sum + to - from, 0);
  return { ...writing(a, 0, offset, false, durability), length, payload: { argument: 2, buffers, vector: a.long(1) } };
}

function pwritev2(a: Arguments): Decoded {
  const RWF_DSYNC = 2, RWF_SYNC = 4, flags = a.int(5);
  return writingVector(a, a.long(3), flags & RWF_SYNC ? "all" : flags & RWF_DSYNC ? "data" : undefined);
}

/** A descriptor, and after it a pointer to an offset. */
function sourceAt(a: Arguments, index: number): Source {
  const offset = pointedOffset(a, index + 1);
  return { fd: a.int(index), offset: offset < 0 ? undefined : offset };
}

function sendfile(a: Arguments): Decoded {
  return { ...writing(a, 0, -1, true), payload: { argument: 3, source: sourceAt(a, 1), most: a.long(3) } };
}

function copying(mayBlock: boolean): Syscall["decode"] {
  return (a) => ({
    ...writing(a, 2, pointedOffset(a, 3), mayBlock),
    payload: { argument: 4, source: sourceAt(a, 0), most: a.long(4) },
  });
}

/** The file that a call opens so that it can read what is there. */
export function targetOfRead(name: string, a: Arguments): Target | undefined {
  if (!name.startsWith("open")) return undefined;
  const flags = name === "openat2" ? a.memory(a.long(2), 8)?.getUint32(0, true) ?? 0 : a.int(name === "open" ? 1 : 2);
  if (flags & (O_WRONLY | O_TRUNC | O_PATH | O_DIRECTORY)) return undefined;
  return name === "open" ? path(a, 0) : pathAt(a, 0);
}

function pointedOffset(a: Arguments, index: number): number {
  return a.long(index) ? Number(a.memory(a.long(index), 8)?.getBigInt64(0, true) ?? -1) : -1;
}

function fallocate(a: Arguments): Decoded {
  const action = a.int(1) & ~FALLOC_FL_KEEP_SIZE ? "rework" : "resize";
  const FALLOC_FL_ZERO_RANGE = 0x10, range: Range = [a.long(2), a.long(2) + a.long(3)];
  const preallocates = a.int(1) & ~(FALLOC_FL_KEEP_SIZE | FALLOC_FL_ZERO_RANGE) ? undefined : range;
  return { action, target: descriptor(a, 0), offset: a.long(2), truncates: true, preallocates };
}

function ioctl(a: Arguments): Decoded {
  const truncates = ZEROING_IOCTLS.includes(a.int(1));
  if (truncates || CLONING_IOCTLS.includes(a.int(1))) return { action: "rework", target: descriptor(a, 0), truncates };
}

function linkat(a: Arguments): Decoded {
  const flags = a.int(4);
  return {
    action: "link",
    target: pathAt(a, 0, flags),
    second: pathAt(a, 2),
    follows: (flags & AT_SYMLINK_FOLLOW) !== 0,
  };
}

function bind(a: Arguments): Decoded {
  const size = a.int(2), address = size > 2 && size <= 110 ? a.memory(a.long(1), size) : undefined;
  if (address?.getUint16(0, true) !== AF_UNIX) return undefined;
  const [name] = String.fromCharCode(...new Uint8Array(address.buffer, address.byteOffset + 2, size - 2)).split("\0");
  return name ? { action: "mknod", target: { fd: AT_FDCWD, path: name } } : undefined;
}

function mmap(a: Arguments): Decoded {
  if (a.int(3) & MAP_ANONYMOUS) return undefined;
  if (!(a.int(3) & MAP_SHARED)) return a.int(2) & PROT_EXEC ? "new code" : undefined;
  return { action: "map", target: descriptor(a, 4), isWritableMapping: (a.int(2) & PROT_WRITE) !== 0 };
}

function msync(a: Arguments): Decoded {
  return a.int(2) & MS_SYNC
    ? { action: "msync", target: { fd: AT_FDCWD }, offset: a.long(0), length: a.long(1) }
    : undefined;
}

function mprotect(a: Arguments): Decoded {
  return a.int(2) & PROT_WRITE ? [a.long(0), a.long(0) + a.long(1)] : undefined;
}

function ioSubmit(a: Arguments): Decoded {
  const IOCB_CMD_PWRITE = 1, IOCB_CMD_PWRITEV = 8;
  const fds = new Set<number>();
  for (let index = 0; index < a.long(1); index++) {
    const pointer = a.memory(a.long(2) + 8 * index, 8)?.getBigUint64(0, true);
    const block = pointer === undefined ? undefined : a.memory(Number(pointer), 24);
    if (!block) break;
    if ([IOCB_CMD_PWRITE, IOCB_CMD_PWRITEV].includes(block.getUint16(16, true))) fds.add(block.getInt32(20, true));
  }
  const [target, ...others] = Array.from(fds, (fd) => ({ fd }));
  return target && { action: "unseen", target, others };
}

const ofPath = (a: Arguments): Decoded => ({ action: "attributes", target: path(a, 0), follows: true });
const ofLink = (a: Arguments): Decoded => ({ action: "attributes", target: path(a, 0) });
const ofDescriptor = (a: Arguments): Decoded => ({ action: "attributes", target: descriptor(a, 0) });

function chown(decode: Syscall["decode"], uidIndex: number): Syscall["decode"] {
  return (a) => ({ ...decode(a) as Request, owner: [a.int(uidIndex), a.int(uidIndex + 1)] });
}

/** `flagsIndex` is where the call has its AT_ flags. A null path means the descriptor itself. */
function ofPathAt(flagsIndex?: number): Syscall["decode"] {
  return (a) => {
    const flags = flagsIndex === undefined ? 0 : a.int(flagsIndex);
    const target = a.long(1) ? pathAt(a, 0, flags) : descriptor(a, 0);
    return { action: "attributes", target, follows: !(flags & AT_SYMLINK_NOFOLLOW) };
  };
}

const whenChanging = (argument: number): FilterTest[] => [{ argument, anyOf: CAN_CHANGE, then: "stop" }];
const WHEN_WAITING: FilterTest[] = [{ argument: 2, anyOf: MS_SYNC, then: "stop" }];
const WHEN_UNPROTECTING: FilterTest[] = [{ argument: 5, is: OWN_CALL, then: "allow" }, {
  argument: 2,
  anyOf: PROT_WRITE,
  then: "stop",
}];

type Row = [name: string, x86_64: number, aarch64: number | undefined, Syscall["decode"], FilterTest[]?];
const _ = undefined;

const ROWS: Row[] = [
  ["write", 1, 64, (a) => writingBuffer(a)],
  ["writev", 20, 66, (a) => writingVector(a)],
  ["pwrite64", 18, 68, (a) => writingBuffer(a, a.long(3))],
  ["pwritev", 296, 70, (a) => writingVector(a, a.long(3))],
  ["pwritev2", 328, 287, pwritev2],
  ["sendfile", 40, 71, sendfile],
  ["splice", 275, 76, copying(true)],
  ["copy_file_range", 326, 285, copying(false)],

  ["openat", 257, 56, (a) => opening(() => pathAt(a, 0), a.int(2)), whenChanging(2)],
  ["open", 2, _, (a) => opening(() => path(a, 0), a.int(1)), whenChanging(1)],
  ["creat", 85, _, (a) => opening(() => path(a, 0), O_CREAT | O_TRUNC)],
  ["openat2", 437, 437, openat2],

  ["truncate", 76, 45, (a) => ({ action: "resize", target: path(a, 0), follows: true })],
  ["ftruncate", 77, 46, (a) => ({ action: "resize", target: descriptor(a, 0) })],
  ["fallocate", 285, 47, fallocate],
  ["ioctl", 16, 29, ioctl, [...CLONING_IOCTLS, ...ZEROING_IOCTLS].map((is) => ({ argument: 1, is, then: "stop" }))],
  ["fsync", 74, 82, (a) => ({ action: "fsync", target: descriptor(a, 0) })],
  ["fdatasync", 75, 83, (a) => ({ action: "fsync", target: descriptor(a, 0), durability: "data" })],
  ["sync", 162, 81, () => ({ action: "sync", target: { fd: AT_FDCWD } })],
  ["syncfs", 306, 267, (a) => ({ action: "syncfs", target: descriptor(a, 0) })],
  ["msync", 26, 227, msync, WHEN_WAITING],
  ["sync_file_range", 277, 84, (a) => ({ action: "sync_range", target: descriptor(a, 0) })],

  ["rename", 82, _, (a) => ({ action: "rename", target: path(a, 0), second: path(a, 1) })],
  ["renameat", 264, 38, (a) => ({ action: "rename", target: pathAt(a, 0), second: pathAt(a, 2) })],
  [
    "renameat2",
    316,
    276,
    (a) => ({ action: "rename", target: pathAt(a, 0), second: pathAt(a, 2), renameFlags: a.int(4) }),
  ],
  ["link", 86, _, (a) => ({ action: "link", target: path(a, 0), second: path(a, 1) })],
  ["linkat", 265, 37, linkat],
  ["unlink", 87, _, (a) => ({ action: "unlink", target: path(a, 0) })],
  ["unlinkat", 263, 35, (a) => ({ action: a.int(2) & AT_REMOVEDIR ? "rmdir" : "unlink", target: pathAt(a, 0) })],
  ["rmdir", 84, _, (a) => ({ action: "rmdir", target: path(a, 0) })],
  ["mkdir", 83, _, (a) => ({ action: "mkdir", target: path(a, 0) })],
  ["mkdirat", 258, 34, (a) => ({ action: "mkdir", target: pathAt(a, 0) })],
  ["symlink", 88, _, (a) => ({ action: "symlink", target: path(a, 1) })],
  ["symlinkat", 266, 36, (a) => ({ action: "symlink", target: pathAt(a, 1) })],
  ["mknod", 133, _, (a) => ({ action: "mknod", target: path(a, 0) })],
  ["mknodat", 259, 33, (a) => ({ action: "mknod", target: pathAt(a, 0) })],
  ["bind", 49, 200, bind],

  ["chmod", 90, _, ofPath],
  ["fchmod", 91, 52, ofDescriptor],
  ["fchmodat", 268, 53, ofPathAt()],
  ["fchmodat2", 452, 452, ofPathAt(3)],
  ["chown", 92, _, chown(ofPath, 1)],
  ["fchown", 93, 55, chown(ofDescriptor, 1)],
  ["lchown", 94, _, chown(ofLink, 1)],
  ["fchownat", 260, 54, chown(ofPathAt(4), 2)],
  ["utime", 132, _, ofPath],
  ["utimes", 235, _, ofPath],
  ["futimesat", 261, _, ofPathAt()],
  ["utimensat", 280, 88, ofPathAt(3)],
  ["setxattr", 188, 5, ofPath],
  ["lsetxattr", 189, 6, ofLink],
  ["fsetxattr", 190, 7, ofDescriptor],
  ["setxattrat", 463, 463, ofPathAt(2)],
  ["removexattr", 197, 14, ofPath],
  ["lremovexattr", 198, 15, ofLink],
  ["fremovexattr", 199, 16, ofDescriptor],
  ["removexattrat", 466, 466, ofPathAt(2)],

  ["mmap", 9, 222, mmap, [
    { argument: 3, anyOf: MAP_ANONYMOUS, then: "allow" },
    { argument: 3, anyOf: MAP_SHARED, then: "stop" },
    { argument: 2, anyOf: PROT_EXEC, then: "stop" },
  ]],
  ["mprotect", 10, 226, mprotect, WHEN_UNPROTECTING],
  ["pkey_mprotect", 329, 288, mprotect, WHEN_UNPROTECTING],
  ["io_submit (Linux AIO)", 209, 2, ioSubmit],
  ["acct", 163, 89, (a) => ({ action: "unseen", target: path(a, 0), follows: true })],
  ["swapon", 167, 224, (a) => ({ action: "unseen", target: path(a, 0), follows: true })],
  // A ring's writes make no call. Programs fall back on ordinary ones, as they must under Docker.
  ["io_uring_setup", 425, 425, () => "deny"],
  // A process that is not dumpable hides its descriptors from an ordinary user.
  ["prctl", 157, 167, () => undefined, [
    { argument: 0, isNot: PR_SET_DUMPABLE, then: "allow" },
    { argument: 1, is: 0, then: "pretend" },
  ]],
];

export const SYSCALLS: readonly Syscall[] = ROWS.map(([name, x86_64, aarch64, decode, filter]) => ({
  name,
  numbers: { x86_64, aarch64 },
  decode,
  filter,
}));

/** This machine's calls, by number. */
export const NATIVE_SYSCALLS: ReadonlyMap<number, Syscall> = new Map(SYSCALLS.flatMap((syscall) => {
  const number = syscall.numbers[Deno.build.arch];
  return number === undefined ? [] : [[number, syscall]];
}));

/** x32 programs use x86_64's own entry, with this bit in the call's number. */
export const X32_BIT = 0x40000000;

/** The same, with a stop at each open that may read a file too. */
export const WITH_READS = new Map(Array.from(NATIVE_SYSCALLS, ([number, { name, filter }]) => {
  const argument = name === "open" ? 1 : 2;
  const unlessDirectory: FilterTest[] = [
    { argument, anyOf: O_PATH | O_DIRECTORY, then: "allow" },
    { argument, isNot: O_PATH, then: "stop" },
  ];
  return [number, { filter: name.startsWith("open") && filter ? [...filter, ...unlessDirectory] : filter }];
}));

/** The calls that read a descriptor. Those that are `positioned` have an offset as their fourth argument. */
const READ_ROWS: [name: string, x86_64: number, aarch64: number, positioned?: true][] = [
  ["read", 0, 63],
  ["readv", 19, 65],
  ["pread64", 17, 67, true],
  ["preadv", 295, 69, true],
  ["preadv2", 327, 286, true],
];

export const READ_CALLS: ReadonlyMap<number, { name: string; sourceOf(a: Arguments): Source }> = new Map(
  READ_ROWS.map(([name, x86_64, aarch64, positioned]) => [IS_ARM ? aarch64 : x86_64, {
    name,
    sourceOf: (a) => ({ fd: a.int(0), offset: positioned && a.long(3) >= 0 ? a.long(3) : undefined }),
  }]),
);

/** With a stop at each of those too. */
export const WITH_EVERY_READ = new Map<number, Pick<Syscall, "filter">>([
  ...WITH_READS,
  ...Array.from(READ_CALLS.keys(), (number): [number, object] => [number, {}]),
]);
