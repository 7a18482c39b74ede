// One reading of a log, with what the rules found in it.
import { baseName } from "../../../engine/support/paths.ts";
import type { Analysis } from "../../../engine/session/model/analysis.ts";
import type { Entry, Platform } from "../../../engine/session/model/entry.ts";
import type { Log } from "../../../engine/session/model/log.ts";
import type { EntryAt, NoteScope } from "../../../engine/session/notes_identity.ts";
import { readLog } from "../../../engine/session/read.ts";
import { Analyser } from "../../../engine/session/rules/analyser.ts";
import { titleOf } from "./title.ts";

export interface Transcript {
  log: Log;
  scope: NoteScope;
  title: string;
  entries: Entry[];
  analysis: Analysis;
  entryAt: EntryAt;
  /** For each result, the last earlier call with its id. */
  callOf: Map<Entry, Entry | undefined>;
}

export interface Snapshot {
  log: Log;
  /** Of the file. */
  name: string;
  whole: Analysis;
  /** In order, and never empty. */
  transcripts: Map<number, Transcript>;
}

export async function takeSnapshot(path: string, platform: Platform | undefined): Promise<Snapshot> {
  const analyser = await Analyser.create(), all: Entry[] = [], grouped = new Map<number, Entry[]>();
  const calls = new Map<string, Entry>(), callOf = new Map<Entry, Entry | undefined>();
  const log = await readLog(path, { platform }, (entry) => {
    analyser.add(entry);
    if (entry.kind !== "text" && entry.id) {
      const key = `${entry.transcript} ${entry.id}`;
      if (entry.kind === "call") calls.set(key, entry);
      else callOf.set(entry, calls.get(key));
    }
    all[entry.messageIndex - 1] = entry;
    if (!grouped.get(entry.transcript)?.push(entry)) grouped.set(entry.transcript, [entry]);
  });
  const { whole, transcripts: analyses } = analyser.finish(), name = baseName(path);
  const child = path.includes("/subagents/") && name.startsWith("agent-") ? name : undefined;
  const scope = { platform: log.platform, directory: log.directory, session: log.sessionId ?? name, child };
  const entryAt: EntryAt = ({ messageIndex }) => all[messageIndex - 1];
  if (!grouped.size) grouped.set(0, []);
  const transcripts = [...grouped].sort(([a], [b]) => a - b).map(([number, entries]): [number, Transcript] => [
    number,
    { log, scope, title: titleOf(entries) || name, entries, analysis: analyses.get(number) ?? whole, entryAt, callOf },
  ]);
  return { log, name, whole, transcripts: new Map(transcripts) };
}
