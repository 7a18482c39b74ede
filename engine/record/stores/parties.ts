// What the traps need of the recorder and of its threads.
import type { Process } from "../../journal/journal.ts";

/** Knows files by their identity on disk, and takes note of what is stored to them. */
export interface MappedFiles {
  isInState(identity: string): boolean;
  isTrappable(identity: string): boolean;
  noteStore(identity: string, offset: number, before: Uint8Array, after: Uint8Array): void;
  noteUnseen(identity: string): void;
  readRange(identity: string, from: number, to: number): boolean;
}

export interface Thread {
  readonly tid: number;
  /** Set while it waits for its turn, or has it. */
  readonly pending?: object;
  process(): Process;
  parentPid(): number;
  fail(errno: number): void;
}
