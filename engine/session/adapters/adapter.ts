// What the three adapters share.
import type { Entry, ResultEntry, TextEntry } from "../model/entry.ts";
import type { Log } from "../model/log.ts";
import type { Fields } from "./fields.ts";

export type Identity = Pick<Log, "sessionId" | "directory" | "parentSessionId">;

export type Verdict = Pick<
  ResultEntry,
  "state" | "markers" | "exitCode" | "processId" | "changedPaths" | "outputStart"
>;

/** Reads one file's records, in order. */
export interface Adapter {
  readonly identity: Identity;
  /** Returns whether the record is of a type that it reads. */
  read(record: Fields, sink: Sink): boolean;
  /** After the last record: the lines of scripts whose commands or patches have no recorded outcome. */
  unrecordedScripts?(): number[];
}

/** Makes entries of what an adapter finds, and numbers them. */
export class Sink {
  /** Of the record being read. The reader sets the line, and the adapter the rest. */
  line = 0;
  transcript = 0;
  time: number | undefined;
  directory: string | undefined;
  #count = 0;
  #onEntry: (entry: Entry) => void;

  constructor(onEntry: (entry: Entry) => void) {
    this.#onEntry = onEntry;
  }

  /** A user's turn begins even if it has no words. */
  text(role: TextEntry["role"], text: string): void {
    if (!text && role !== "user") return;
    const { line, transcript, time } = this;
    this.#onEntry({ kind: "text", line, messageIndex: ++this.#count, transcript, time, role, text });
  }

  call(id: string | undefined, tool: string | undefined, args: unknown, overlapsEdit?: boolean): void {
    const { line, transcript, time, directory } = this, messageIndex = ++this.#count;
    this.#onEntry({
      kind: "call",
      line,
      messageIndex,
      transcript,
      time,
      id,
      tool: tool ?? "",
      args,
      directory,
      overlapsEdit,
    });
  }

  result(id: string | undefined, tool: string | undefined, text: string, verdict: Verdict): void {
    const { line, transcript, time } = this,
      { state, markers, exitCode, processId, changedPaths, outputStart } = verdict;
    this.#onEntry({
      kind: "result",
      line,
      messageIndex: ++this.#count,
      transcript,
      time,
      id,
      tool,
      state,
      markers,
      exitCode,
      processId,
      changedPaths,
      outputStart,
      text,
    });
  }
}
