// What a fault model sees of a run's calls, and how it may answer them. Only the kernel gate can carry answers out.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Errno } from "../../ffi/errno.ts";
import type { Printed } from "../../ffi/process.ts";
import type { Call, Op } from "../journal/journal.ts";
import type { Content, Range } from "../journal/tree/content.ts";

/** A call at which a fault can strike, stopped before it runs. */
export interface StoppedCall extends Pick<Call, "path" | "to" | "function" | "process" | "stack" | "role"> {
  /** `read` takes in an open for reading. */
  op: Op | "read";
  /** The crash point that comes before it. A read, and a call outside the state, have no number of their own. */
  point: number;
  /** For a file that the run made outside the state: the directory above it that was there before. */
  home?: Bytes;
  /** The regular file that it acts on. */
  file?: StoppedFile;
  /** Whether it makes a new name or file. */
  creates?: boolean;
  /** Whether it is an open that empties its file. */
  truncates?: boolean;
  /** The bytes that it writes, or for which it sets room aside. */
  range?: Range;
  /** Where in the file a read starts. An open has none. */
  offset?: number;
  /** Whether a write reaches the disk before it returns, as under O_SYNC. */
  isSynced?: boolean;
  /** Up to a page of what a write is to write, from so many bytes in. */
  sample?(offset: number): Uint8Array;
}

export interface StoppedFile {
  identity: string;
  size: number;
  /** What it holds, where it lies in the state. This changes as the run goes on. */
  content?: Content;
  contentAtStart?: Content;
}

export interface Returned {
  /** Negative for an error. */
  result: number;
  /** The files whose size it set, or that it made or took the last name of, each with its size now. */
  resized: { identity: string; size: number }[];
  /** Where it brought into the state a file that the run had made outside, that file's home. */
  arrivedFrom?: Bytes;
}

/** `keeps` shortens a write to so many bytes. Undefined lets the call proceed. */
export type Answer = { error: keyof typeof Errno } | { keeps: number } | "hold" | undefined;

/** The command under test. */
export interface Running {
  /** Also that of its process group. */
  pid: number;
  tids(): number[];
  printed(): Printed;
}

export interface Injector {
  /** Whether it is to see reads of the state's files, at the cost of a stop for every read. */
  seesReads?: boolean;
  onStart?(command: Running): void;
  before?(call: StoppedCall): Answer;
  /** The thread is still stopped. With `linger` it stays so until the others are idle. Not for a read. */
  after?(call: StoppedCall, returned: Returned): "linger" | void;
}
