// Wording that the text, the Markdown and the page share. Nothing here is escaped.
import { below, isWithin } from "../../../engine/support/paths.ts";
import { isBuiltIn } from "../../../engine/judge/rules/rulebook.ts";
import type { AffectedPath, Exhibit, ReportedWindow } from "../../../engine/report/schema.ts";
import type { TimelineCall } from "../../../engine/journal/timeline_schema.ts";
import { storePhrase } from "../../../engine/journal/timeline.ts";
import type { CallSite, StackFrame } from "../../../engine/site/schema.ts";
import { count } from "../../../engine/support/words.ts";
import { languageOf } from "../../support/languages.ts";
import { slugOf } from "../../support/words.ts";
import { wordsOf } from "./fault_words.ts";

export const VIOLATION_WORDS: Record<Exhibit["violation"], string> = {
  missing: "is missing",
  hybrid: "is neither old nor new",
  rewritten: "has lost its old content",
  not_durable: "is not yet new after success was claimed",
  silent_failure: "lacks some of the change, although success was claimed",
  lost_update: "has lost an update",
  hang: "the program hangs",
  partial: "is incomplete",
  lost: "is gone with no successor",
  too_open: "is too open",
  checker: "the check fails",
  stuck: "the next run is stuck",
};

export function impactWord(impact: Exhibit["impact"]): string | undefined {
  return impact === "data_loss" ? "DATA LOSS" : impact;
}

export function impactPhrase({ impact, impact_reason }: Pick<Exhibit, "impact" | "impact_reason">): string | undefined {
  return impact && `${impactWord(impact)}: ${impact_reason}`;
}

export function windowPhrase({ subject, violation }: Pick<ReportedWindow, "subject" | "violation">): string {
  return !isBuiltIn(violation) ? VIOLATION_WORDS[violation] : `${subject} ${VIOLATION_WORDS[violation]}`;
}

export function pointsPhrase(
  first: number,
  last: number,
  of: Pick<Exhibit, "fault" | "lost"> & Partial<Pick<Exhibit, "after">>,
): string {
  const { point } = wordsOf(of), store = of.after?.store ? `${storePhrase(of.after.store, first - 1)}, ` : "";
  return store + (first === last ? `${point} ${first}` : `${point}s ${first}-${last}`);
}

/** Of the points that an exhibit stands for. */
export function lastPointOf(exhibit: Exhibit): number {
  return wordsOf(exhibit).spansWindow ? exhibit.last_crash_point : exhibit.crash_point;
}

/** Relative to `base` where it lies below it. */
export function shortPath(path: string, base: string | undefined): string {
  return base && base !== "/" && isWithin(path, base) ? below(base, path) || "." : path;
}

export function callPhrase({ path, to, effect, by }: Omit<TimelineCall, "number" | "op">, base?: string): string {
  return shortPath(path, base) + (to === undefined ? "" : ` -> ${shortPath(to, base)}`) +
    (effect ? ` (${effect})` : "") + (by ? `, by the ${by}` : "");
}

export const SECOND_CRASH = "the check starts on what that left, and is crashed in its turn:";

/** The crash of the check that followed, as an exhibit of its own. */
export function secondCrashOf({ second_crash, ...exhibit }: Exhibit): Exhibit | undefined {
  return second_crash &&
    { ...exhibit, lost: undefined, lost_omitted: undefined, last_store: undefined, ...second_crash };
}

/**
 * The call to mend is the one that a fault struck, or else the one that opened the window. For that, the next one
 * stands in where only its place is known.
 */
export function siteOf(exhibit: Exhibit): CallSite | undefined {
  const { after, before, lost, injected } = secondCrashOf(exhibit) ?? exhibit;
  if (injected) return injected.call_site;
  // After a power cut, those two may have nothing to do with what was lost.
  if (lost?.length) return lost[0].call_site;
  const sites = [after.call_site, before.call_site];
  return sites.find((site) => site?.file ?? site?.module) ?? sites.find(Boolean);
}

export function sitePhrase(site: CallSite, base?: string): string {
  const place = placePhrase(site, base);
  if (site.call === "store") {
    return `${place ? `${place}, storing` : "a store"} through a mapping in the process ${site.process}`;
  }
  return `${place ? `${place}, calling` : "a call to"} ${site.call} in the process ${site.process}`;
}

export function placePhrase(frame: StackFrame, base?: string): string | undefined {
  const source = frame.file && `${shortPath(frame.file, base)}${frame.line ? `:${frame.line}` : ""}`;
  const place = source ?? (frame.module && `offset ${frame.offset} of ${frame.module.split("/").at(-1)}`);
  return place && (frame.function ? `${place} in ${frame.function}` : place);
}

export function sizePhrase({ kind, size }: AffectedPath["before"]): string {
  return kind === "file" ? count(size ?? 0, "byte") : kind;
}

/** Undefined where there were no old bytes to lose. */
export function survivalPhrase(
  { path, before, crashed, old_bytes_survive, old_bytes_at }: AffectedPath,
): string | undefined {
  if (old_bytes_survive === undefined) return undefined;
  if (!old_bytes_survive) return "the old bytes survive nowhere in the state";
  if (old_bytes_at !== path) return `the old bytes survive in ${old_bytes_at}`;
  return crashed.size === before.size ? "the old bytes are still there" : "the old bytes are in it, joined to others";
}

export function proofPhrase(exhibit: Exhibit): string {
  return wordsOf(exhibit).proof(exhibit);
}

const LOST_PARTS = {
  all: "",
  data: ": its data",
  "some data": ": some of its data",
  size: ": the size that it gave the file",
  "unsynced source": ": not the call, but what was written to its source and never synced",
};

/** For a power cut, a line on each of the first few calls that it lost. */
export function lossPhrases({ lost, lost_omitted = 0 }: Exhibit, base?: string): string[] {
  if (!lost) return [];
  if (!lost.length) return ["nothing: a plain kill does this too, so no sync helps"];
  const shown = lost.slice(0, 5), hidden = lost.length - shown.length + lost_omitted;
  return [
    ...shown.map((call) =>
      `${call.op === "store" ? `${storePhrase(call.store, call.number)}, to` : `call ${call.number}, ${call.op}`} ${
        callPhrase(call, base)
      }${LOST_PARTS[call.part]}`
    ),
    ...hidden ? [`and ${count(hidden, lost.at(-1)!.op === "store" ? "more store" : "more call")}`] : [],
  ];
}

/** The command that prints the pattern's fix, in the language of the call site where that is known. */
export function explainCommand(pattern: Exhibit["pattern"], site: CallSite | undefined): string {
  const language = languageOf(site);
  return `sideeye explain ${slugOf(pattern)}${language ? ` --lang ${language}` : ""}`;
}
