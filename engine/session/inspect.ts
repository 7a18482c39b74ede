import { engineHashes } from "./engine_hashes.ts";
import type { Platform } from "./model/entry.ts";
import { readLog } from "./read.ts";
import { reportOf } from "./report.ts";
import type { SessionReport } from "./report_types.ts";
import { Analyser } from "./rules/analyser.ts";

export type Policy = "pending-failures" | "unchecked-edits";

export interface InspectOptions {
  /** By default it is detected. */
  platform?: Platform;
  /** The first words of each of the project's own checks. */
  checks?: string[];
}

/** Reads a log once, keeping none of its text. Throws a `SessionError` for a file that is no such log. */
export async function inspectLog(path: string, options: InspectOptions = {}): Promise<SessionReport> {
  const analyser = await Analyser.create(options.checks);
  const log = await readLog(path, options, (entry) => analyser.add(entry));
  return reportOf(log, analyser.finish().whole, await engineHashes());
}

/** How many of a report's failures or edits break a policy. */
export function breachesOf({ summary }: SessionReport, policy: Policy): number {
  return policy === "pending-failures" ? summary.pendingRecords : summary.uncheckedModifications;
}
