// The calls of setup, a check or a recovery that Sideeye stops, and what it does about each.
import { Errno } from "../../ffi/errno.ts";
import { BY_PATH, tryStat } from "../../ffi/files.ts";
import { OWN_UID } from "../../ffi/system.ts";
import { lastStop } from "../../ffi/trace.ts";
import { NeedsRealDirectory } from "../state/state_directory.ts";
import { isWithin } from "../support/paths.ts";
import { quoted } from "../support/words.ts";
import type { CallGuard, Side } from "./call_guard.ts";
import { inspectLock, LOCK_CALLS } from "./lock_calls.ts";
import { absolutePathOf, locate, type Place, release } from "./place.ts";
import { privilegedProgram } from "./privileged.ts";
import { isStream } from "./recorder.ts";
import type { Request, Target } from "./request.ts";
import { seccompFilter } from "./seccomp.ts";
import { type Arguments, type FilterTest, NATIVE_SYSCALLS, path, pathAt, type Syscall } from "./syscalls.ts";
import { parentOf, TracedThread } from "./traced_thread.ts";

type Kind = "read" | "read link" | "exec" | "trace" | "mount";
type Row = [name: string, x86_64: number, aarch64: number | undefined, Kind, target?: (a: Arguments) => Target];

const AT_EMPTY_PATH = 0x1000, O_ACCMODE = 3, O_WRONLY = 1;

/** Besides the calls that change files. A move across file systems is a read, a write and an unlink. */
export const COMMAND_CALLS: Row[] = [
  ["open", 2, undefined, "read", (a) => path(a, 0)],
  ["openat", 257, 56, "read", (a) => pathAt(a, 0)],
  ["openat2", 437, 437, "read", (a) => pathAt(a, 0)],
  ["readlink", 89, undefined, "read link", (a) => path(a, 0)],
  ["readlinkat", 267, 78, "read link", (a) => pathAt(a, 0)],
  ["execve", 59, 221, "exec", (a) => path(a, 0)],
  ["execveat", 322, 281, "exec", (a) => pathAt(a, 0, a.int(4) & AT_EMPTY_PATH)],
  ["ptrace", 101, 117, "trace"],
  ["mount", 165, 40, "mount"],
  ["move_mount", 429, 429, "mount"],
];

const NATIVE_CALLS = new Map(COMMAND_CALLS.flatMap((row) => {
  const number = row[Deno.build.arch === "x86_64" ? 1 : 2];
  return number === undefined ? [] : [[number, row]];
}));

/** What works through a descriptor was announced by the open. */
const BY_DESCRIPTOR =
  /^(p?write|send|splice|copy_|f(?!chmodat|chown|utimesat)|ioctl|m?sync|mmap|mprotect|pkey_|io_submit|acct|swapon|prctl)/;

const PTRACE_TRACEME = 0, PTRACE_ATTACH = 16, PTRACE_SEIZE = 0x4206;
/** Those of `trace_from` in keeper_trace_linux.c. A keeper that repeats is under the filter itself. */
const KEEPERS_OPTIONS = 0x10008e;
const WHEN_ATTACHING: FilterTest[] = [
  { argument: 0, is: PTRACE_TRACEME, then: "stop" },
  { argument: 0, is: PTRACE_ATTACH, then: "stop" },
  { argument: 0, isNot: PTRACE_SEIZE, then: "allow" },
  { argument: 3, isNot: KEEPERS_OPTIONS, then: "stop" },
];

/** `isRecorded` adds all that the recorder needs. */
export function commandFilter(isRecorded: boolean, seesReads: boolean, seesLocks = false): Uint8Array {
  const calls = new Map<number, Pick<Syscall, "filter">>(
    [...NATIVE_SYSCALLS].filter(([, { name }]) => isRecorded || !BY_DESCRIPTOR.test(name)),
  );
  for (const [number, [, , , kind]] of NATIVE_CALLS) {
    // Root keeps its privileges under a tracer.
    if (kind.startsWith("read") ? seesReads : kind !== "exec" || OWN_UID !== 0) {
      calls.set(number, { filter: kind === "trace" ? WHEN_ATTACHING : undefined });
    }
  }
  return seccompFilter(seesLocks ? new Map([...calls, ...LOCK_CALLS]) : calls, isRecorded ? "stop" : "allow");
}

/** At the entry of any stopped call. Throws where the command cannot go on as it is. */
export function inspectCall(guard: CallGuard, thread: TracedThread, number: number): void {
  const [name, , , kind, targetOf] = NATIVE_CALLS.get(number) ?? [], { role } = guard;
  // The recorded operation did without both, and what it changes outside must be seen.
  if (!name || (guard.isOperation && (kind === "trace" || kind === "exec"))) return;
  if (kind === "trace") throw new NeedsRealDirectory(`the ${role} uses ptrace itself`, true);
  if (kind === "mount") {
    if (guard.directory.isolation !== "private-copy" || hasOwnNamespace(thread)) return;
    throw new NeedsRealDirectory(`the ${role} mounts something, which no other command would see`);
  }
  const a = thread.argumentsOf(name), target = targetOf!(a);
  if ((name === "open" || name === "openat") && (a.int(name === "open" ? 1 : 2) & O_ACCMODE) === O_WRONLY) return;
  if (kind === "exec") {
    const program = privilegedProgram(thread, target);
    if (program !== undefined) {
      throw new NeedsRealDirectory(`the ${role} starts the setuid program ${quoted(program)}`, true);
    }
    return;
  }
  const place = locate(thread, { action: "open", function: name, target }, target, kind === "read");
  release(place);
  if (place?.status) guard.noteRead(place.status);
}

/** Whether the thread has left the mount namespace that its keeper made. */
function hasOwnNamespace({ tid }: TracedThread): boolean {
  const namespaceOf = (pid: number | string): unknown => {
    const status = tryStat(BY_PATH, `/proc/${pid}/ns/mnt`, true);
    return typeof status === "object" && status.identity;
  };
  let keeper = tid;
  for (let parent: number; (parent = parentOf(keeper)) > 1 && parent !== Deno.pid;) keeper = parent;
  return namespaceOf(tid) !== namespaceOf(keeper);
}

/** For a command that its keeper traces, at a call's entry. Returns the result, where the call is not to run. */
export function answerCall(guard: CallGuard): number | undefined {
  const thread = new TracedThread(lastStop.tid), syscall = NATIVE_SYSCALLS.get(lastStop.detail);
  inspectCall(guard, thread, lastStop.detail);
  inspectLock(guard, thread, lastStop.detail);
  const decoded = syscall?.decode(thread.argumentsOf(syscall.name));
  if (decoded === "deny") return -Errno.ENOSYS;
  if (typeof decoded !== "object" || Array.isArray(decoded)) return undefined;
  const request = { ...decoded, function: syscall!.name }, targets = [request.target, request.second ?? []].flat();
  const places = targets.flatMap((target, index) => locate(thread, request, target, !index && !!request.follows) ?? []);
  try {
    if (places.length < targets.length) return undefined;
    if (isStream(request, places[0])) return void guard.beforeOpeningStream(places[0]);
    guard.before(request, places, places.map((place) => sideOf(guard, request, place)));
    return guard.crossMount(thread, request, places);
  } finally {
    places.forEach(release);
  }
}

function sideOf({ directory: { root } }: CallGuard, { action }: Request, place: Place): Side {
  const path = absolutePathOf(place);
  if (path === root || (action === "rename" && isWithin(root, path))) return "root";
  return isWithin(path, root) ? "inside" : "outside";
}
