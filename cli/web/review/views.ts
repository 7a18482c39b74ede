// A transcript and its findings, cut to what the page shows.
import type { Entry, Reference } from "../../../engine/session/model/entry.ts";
import { noteKey } from "../../../engine/session/notes_identity.ts";
import { HttpError } from "../routes.ts";
import type { EventCard, Excerpt, Lists, Message, Overview, Slice } from "./protocol.ts";
import type { Snapshot, Transcript } from "./snapshot.ts";

export function overviewOf({ transcripts, whole }: Snapshot, { log, title, entries, analysis }: Transcript): Overview {
  const changed = analysis.modifications.findLast((modification) => modification.changedAfterLastPassedCheck);
  const passed = changed?.lastPriorSuccess?.check;
  return {
    revision: log.sha256,
    title,
    platform: log.platform,
    directory: log.directory,
    transcripts: [...transcripts.keys()],
    eventsElsewhere: whole.totals.pendingEvents - analysis.totals.pendingEvents,
    entryCount: entries.length,
    totals: analysis.totals,
    lossCount: log.coverage.losses.length,
    firstLossLine: log.coverage.losses[0]?.line,
    uncheckedCount: analysis.modifications.filter(({ isUnchecked }) => isUnchecked).length,
    changedAfterPass: changed && passed && { change: changed.call, check: passed.result ?? passed.call },
  };
}

export function messageOf({ callOf }: Transcript, entry: Entry, limit: number): Message {
  const { line, messageIndex, time } = entry;
  const common = { line, messageIndex, time, body: excerpt(textOf(entry), limit) };
  if (entry.kind === "text") return { ...common, kind: entry.role };
  if (entry.kind === "call") return { ...common, kind: "call", tool: entry.tool };
  const { tool, state, exitCode, markers } = entry, found = callOf.get(entry);
  const call = found && { line: found.line, messageIndex: found.messageIndex };
  return { ...common, kind: "result", tool, state, exitCode, markers, call };
}

export async function cardOf({ analysis, scope, entryAt }: Transcript, index: number): Promise<EventCard> {
  const event = itemAt(analysis.events, index), { tool, turn, reason, spanMs, candidateCount, members } = event;
  const [{ call, result: first }] = members, last = members[members.length - 1].result;
  return {
    index,
    storageKey: await noteKey(scope, event, entryAt),
    tool,
    turn,
    reason,
    spanMs,
    candidateCount,
    count: members.length,
    first,
    last,
    args: call && excerpt(textOf(entryAt(call)), 240),
    latest: excerpt(textOf(entryAt(last)), 500),
  };
}

type Lister<T> = (transcript: Transcript, count: number, of: number) => Slice<T>;

/** Each gives the first `count`. */
export const LISTS: { [Name in keyof Lists]: Lister<Lists[Name]> } = {
  gaps: (transcript, count) => described(transcript, first(transcript.analysis.gaps, count)),
  checks: (transcript, count) => described(transcript, first(transcript.analysis.checks.toReversed(), count)),
  processes(transcript, count) {
    const { total, items } = first(transcript.analysis.processes, count);
    const counted = items.map(({ polls, ...process }, index) => ({ ...process, index, pollCount: polls.length }));
    return described(transcript, { total, items: counted });
  },
  modifications(transcript, count) {
    const { total, items } = first(transcript.analysis.modifications.toReversed(), count);
    return described(transcript, { total, items: items.map((item, place) => ({ ...item, index: total - 1 - place })) });
  },
  membersOf: ({ analysis }, count, of) => first(itemAt(analysis.events, of).members, count),
  pollsOf: ({ analysis }, count, of) => first(itemAt(analysis.processes, of).polls, count),
  candidatesOf({ analysis }, count, of) {
    const event = itemAt(analysis.events, of);
    return { total: event.candidateCount, items: take(event.candidates(), count) };
  },
  checksOf({ analysis }, count, of) {
    const modification = itemAt(analysis.modifications, of), { prior, later, overlapping } = modification.counts;
    return { total: prior + later + overlapping, items: take(modification.checks(), count) };
  },
};

export function itemAt<T>(items: T[], index: number): T {
  if (!Number.isInteger(index) || !(index in items)) throw new HttpError(404, "The log has no such item");
  return items[index];
}

function first<T>(items: T[], count: number): Slice<T> {
  return { total: items.length, items: items.slice(0, count) };
}

function take<T>(items: Iterable<T>, count: number): T[] {
  const taken: T[] = [];
  for (const item of items) if (!count || taken.push(item) === count) break;
  return taken;
}

function described<T extends { call: Reference }>(
  { entryAt }: Transcript,
  { total, items }: Slice<T>,
): Slice<T & { subject: string }> {
  return { total, items: items.map((item) => ({ ...item, subject: subjectOf(entryAt(item.call)) })) };
}

function subjectOf(entry: Entry): string {
  const args: Record<string, unknown> = Object(entry.kind === "call" ? entry.args : undefined);
  const subject = args.command ?? args.cmd ?? args.file_path ?? args.path;
  const { text, length } = excerpt(subject === undefined ? textOf(entry) : spelt(subject), 160);
  return text.length < length ? `${text}…` : text;
}

/** Arguments are given a line each, since JSON's escapes make commands and code hard to read. */
function textOf(entry: Entry): string {
  if (entry.kind !== "call") return entry.text;
  const { args } = entry;
  if (typeof args !== "object" || args === null || Array.isArray(args)) return spelt(args);
  return Object.entries(args).map(([name, value]) => `${name}: ${spelt(value)}`).join("\n");
}

function spelt(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}

function excerpt(text: string, limit: number): Excerpt {
  return {
    text: text.length > limit ? text.slice(0, limit).replace(/[\ud800-\udbff]$/, "") : text,
    length: text.length,
  };
}
