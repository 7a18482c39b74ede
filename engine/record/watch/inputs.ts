// What a watched command reads and starts. None of it is judged: it decides when to let go, and what a copy needs.
import type { Bytes } from "../../../ffi/bytes.ts";
import { tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, readLink, tryStat } from "../../../ffi/files.ts";
import { resolve } from "../../support/paths.ts";
import { privilegedProgram } from "../privileged.ts";
import { AT_FDCWD } from "../request.ts";
import type { TracedThread } from "../traced_thread.ts";

type Row = [name: string, x86_64: number, aarch64: number | undefined, kind: "path" | "path at" | "read"];

const ROWS: Row[] = [
  ["read", 0, 63, "read"],
  ["readv", 19, 65, "read"],
  ["splice", 275, 76, "read"],
  ["copy_file_range", 326, 285, "read"],
  ["execve", 59, 221, "path"],
  ["execveat", 322, 281, "path at"],
  ["open", 2, undefined, "path"],
  ["openat", 257, 56, "path at"],
  ["openat2", 437, 437, "path at"],
  ["stat", 4, undefined, "path"],
  ["lstat", 6, undefined, "path"],
  ["newfstatat", 262, 79, "path at"],
  ["statx", 332, 291, "path at"],
  ["access", 21, undefined, "path"],
  ["faccessat", 269, 48, "path at"],
  ["faccessat2", 439, 439, "path at"],
  ["chdir", 80, 49, "path"],
];

const CALLS = new Map(
  ROWS.map(([name, x86_64, aarch64, kind]) => [{ x86_64, aarch64 }[Deno.build.arch], { name, kind }]),
);
const MOST_PATHS = 100_000;

export class Inputs {
  /** Absolute, with symlinks unresolved. */
  readonly paths = new Set<Bytes>();
  /** Those that it reached by going up from its working directory. */
  readonly upwardPaths = new Set<Bytes>();
  hasReadStdin = false;
  readonly #stdin = tryStat(0, "");

  /** Notes the call at which `thread` has stopped. Returns the program, where it is about to exec a privileged one. */
  note(thread: TracedThread, number: number): Bytes | undefined {
    const call = CALLS.get(number);
    if (!call) return undefined;
    const a = thread.argumentsOf(call.name);
    if (call.kind === "read") return void (this.hasReadStdin ||= a.int(0) === 0 && this.#isOwnStdin(thread));
    const [fd, path] = call.kind === "path" ? [AT_FDCWD, a.text(a.long(0))] : [a.int(0), a.text(a.long(1))];
    if (path && this.paths.size < MOST_PATHS) {
      const base = path[0] === "/" ? "/" : tolerating(() => readLink(BY_PATH, thread.pathTo(fd)));
      if (base?.[0] === "/") this.paths.add(resolve(base, path));
      if (base?.[0] === "/" && fd === AT_FDCWD && path.startsWith("../")) this.upwardPaths.add(resolve(base, path));
    }
    return call.name.startsWith("exec") ? privilegedProgram(thread, { fd, path: path || undefined }) : undefined;
  }

  #isOwnStdin(thread: TracedThread): boolean {
    const own = this.#stdin, theirs = tryStat(BY_PATH, thread.pathTo(0), true);
    if (typeof own === "number" || typeof theirs === "number" || own.identity !== theirs.identity) return false;
    return own.kind !== "device" || Deno.stdin.isTerminal();
  }
}
