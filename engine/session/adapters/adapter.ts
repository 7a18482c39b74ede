// What the three adapters share.
import type { ResultEntry } from "../model/entry.ts";
import type { Log } from "../model/log.ts";
import type { Sink } from "./sink.ts";
import type { Fields } from "./fields.ts";

export type Identity = Pick<Log, "sessionId" | "directory" | "parentSessionId">;

export type Verdict = Pick<ResultEntry, "state" | "markers" | "exitCode" | "processId" | "changedPaths">;

/** Reads one file's records, in order. */
export interface Adapter {
  readonly identity: Identity;
  /** Returns whether the record is of a type that it reads. */
  read(record: Fields, sink: Sink): boolean;
}
