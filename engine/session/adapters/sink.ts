// Makes entries of what an adapter finds, and numbers them.
import type { Entry, TextEntry } from "../model/entry.ts";
import type { Verdict } from "./adapter.ts";

export class Sink {
  /** Of the record being read. The reader sets the line, and the adapter the rest. */
  line = 0;
  transcript = 0;
  time: number | undefined;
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

  call(id: string | undefined, tool: string | undefined, args: unknown): void {
    const { line, transcript, time } = this;
    this.#onEntry({ kind: "call", line, messageIndex: ++this.#count, transcript, time, id, tool: tool ?? "", args });
  }

  result(id: string | undefined, tool: string | undefined, text: string, verdict: Verdict): void {
    this.#onEntry({
      kind: "result",
      line: this.line,
      messageIndex: ++this.#count,
      transcript: this.transcript,
      time: this.time,
      id,
      tool,
      state: verdict.state,
      markers: verdict.markers,
      exitCode: verdict.exitCode,
      processId: verdict.processId,
      changedPaths: verdict.changedPaths,
      text,
    });
  }
}
