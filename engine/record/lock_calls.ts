// The calls that take a lock on a file. They change nothing, so only runs beside other jobs stop at them.
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, readLink } from "../../ffi/files.ts";
import type { CallGuard } from "./call_guard.ts";
import type { Use } from "./shared_names.ts";
import type { Arguments, Syscall } from "./syscalls.ts";
import type { TracedThread } from "./traced_thread.ts";

export const LOCK_NUMBERS = { x86_64: { flock: 73, fcntl: 72 }, aarch64: { flock: 32, fcntl: 25 } };
const { flock: FLOCK, fcntl: FCNTL } = LOCK_NUMBERS[Deno.build.arch];
const LOCK_SH = 1, LOCK_EX = 2, F_RDLCK = 0, F_WRLCK = 1;
/** F_SETLK and F_OFD_SETLK, each with its form that waits. */
const LOCKING_COMMANDS = [6, 7, 37, 38];

export const LOCK_CALLS = new Map<number, Pick<Syscall, "filter">>([
  [FLOCK, { filter: [{ argument: 1, anyOf: LOCK_SH | LOCK_EX, then: "stop" }] }],
  [FCNTL, { filter: LOCKING_COMMANDS.map((is) => ({ argument: 1, is, then: "stop" })) }],
]);

/** At the entry of any stopped call. */
export function inspectLock(guard: CallGuard, thread: TracedThread, number: number): void {
  if (!LOCK_CALLS.has(number)) return;
  const a = thread.argumentsOf(number === FLOCK ? "flock" : "fcntl"), use = useOf(number, a);
  const path = use && tolerating(() => readLink(BY_PATH, thread.pathTo(a.int(0))));
  if (use && path) guard.noteUse(path, use);
}

function useOf(number: number, a: Arguments): Use | undefined {
  if (number === FLOCK) return a.int(1) & LOCK_EX ? "exclusive" : "shared";
  const type = a.memory(a.long(2), 2)?.getInt16(0, true);
  return type === F_WRLCK ? "exclusive" : type === F_RDLCK ? "shared" : undefined;
}
