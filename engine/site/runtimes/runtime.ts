// What a language's runtime is to Sideeye: a provider of the frames behind a call. It never decides a verdict.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Frame } from "../../../ffi/trace.ts";
import type { Op, Process } from "../../journal/journal.ts";
import type { SourceFrame } from "../../journal/stack.ts";

/** A hook speaks by calling rmdir on this, its runtime's name, a slash and its message. No such path can exist. */
export const MESSAGE_PREFIX = "/dev/null/sideeye/";

export interface StoppedThread {
  /** An id under which /proc and its memory can be read. */
  readonly tid: number;
  process(): Process;
  frame(): Frame | undefined;
  /** A path by which Sideeye reaches one of the thread's descriptors. */
  pathTo(fd: number): Bytes;
}

/** A call as the thread made it. */
export interface MadeCall {
  op: Op | "read" | "store";
  /** The descriptor that it acts on, or where its path starts. Under the shim it is not the thread's own number. */
  fd: number;
  /** As the program spelt them. */
  path?: Bytes;
  to?: Bytes;
}

/** Which calls a hook announces. Each costs time, and only a failed read needs reads, and an audit no directories. */
export type WantedCalls = "files" | "changes" | "all";

export interface Runtime {
  name: string;
  /** `--no-hooks` leaves these out. */
  isInterpreter?: boolean;
  /** Code that runs inside the program. It changes nothing that the program does or prints. */
  hook?: {
    /** By name. */
    files: Record<string, string>;
    /** Those that load the files from `directory`, and keep what the user's own would have loaded. */
    variables(directory: Bytes, environment: readonly Bytes[], wanted: WantedCalls): Record<string, Bytes>;
  };
  /** For one run. */
  follow(): FrameProvider;
}

/** It may be asked about any process, and only about some of the calls. Its memory must not grow with the run. */
export interface FrameProvider {
  hear?(thread: StoppedThread, message: Bytes): void;
  /** Innermost first. Undefined where the process is not its own, or where a line could be wrong. Never changed later. */
  framesOf(thread: StoppedThread, call: MadeCall): readonly SourceFrame[] | undefined;
  /** The process has run exec, and is stopped before its first instruction. Only the kernel gate tells. */
  beforeStart?(pid: number): void;
  /** The process has run exec, or has ended. */
  forget?(pid: number): void;
}
