// What a reviewer must know of a log, as sentences that each give their lines.
import { groupBy } from "../../../engine/support/maps.ts";
import type { CallState } from "../../../engine/session/model/analysis.ts";
import type { Reference } from "../../../engine/session/model/entry.ts";
import type { Coverage } from "../../../engine/session/model/log.ts";
import type {
  ReportedCheck,
  ReportedEvent,
  ReportedGap,
  ReportedModification,
  ReportedProcess,
  SessionReport,
} from "../../../engine/session/report_types.ts";
import { count } from "../../../engine/support/words.ts";

export interface Finding {
  text: string;
  /** `bad` is what the log shows to be wrong, `open` what it leaves in doubt. */
  weight: "bad" | "open" | "plain";
}

const SHOWN_FINDINGS = 4, SHOWN_LINES = 4;

const OUTCOMES: Record<CallState, string> = {
  "success": "passed",
  "failure": "failed",
  "running": "was still running",
  "cancelled": "was cancelled",
  "unknown": "has an unknown outcome",
  "no-result": "has no result",
};

/** Of many lines, the first and the last few. */
function lines(references: Pick<Reference, "line">[]): string {
  const numbers = [...new Set(references.map(({ line }) => line))].sort((a, b) => a - b);
  const shown = numbers.length > SHOWN_LINES ? [numbers[0], "…", ...numbers.slice(1 - SHOWN_LINES)] : numbers;
  return `${numbers.length === 1 ? "line" : "lines"} ${shown.join(", ")}`;
}

function lineOf({ call, result }: { call: Reference; result: Reference | null }): string {
  return `line ${(result ?? call).line}`;
}

function outcomeOf(check: Pick<ReportedCheck, "state" | "evidence" | "call" | "result">): string {
  return `${OUTCOMES[check.state]} (${lineOf(check)}${check.evidence === "output" ? ", from its output" : ""})`;
}

function within({ transcript }: { transcript: number }): string {
  return transcript ? `in subagent ${transcript}, ` : "";
}

function groups<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  return [...groupBy(items, keyOf).values()];
}

/** Words only the first few of `items`, and counts the rest. */
function firstFew<Item>(items: Item[], findingOf: (item: Item) => Finding): Finding[] {
  const shown = items.slice(0, SHOWN_FINDINGS).map(findingOf), rest = items.length - shown.length;
  return rest ? [...shown, { text: `and ${count(rest, "more", "more")}, which --json lists`, weight: "plain" }] : shown;
}

export function lossSentence(losses: Coverage["losses"]): string {
  const cut = losses.filter(({ what }) => what === "half-written");
  const scripts = losses.filter(({ what }) => what === "script-outcomes");
  const lost = losses.filter(({ what }) => what !== "half-written" && what !== "script-outcomes");
  return [
    lost.length && `a call, result or error mark could not be read (${lines(lost)})`,
    scripts.length && `the log lacks the outcome of a command or patch in a script (${lines(scripts)})`,
    cut.length && `the last line is half-written and was skipped (${lines(cut)})`,
  ].filter(Boolean).join("; ");
}

export function editFindings({ chronology: { modifications } }: SessionReport): Finding[] {
  const unchecked = modifications.filter(({ isUnchecked }) => isUnchecked);
  const alike = groups(unchecked, (edit) => within(edit) + whyUnchecked(edit).text).reverse();
  const rank = ([edit]: ReportedModification[]): number =>
    (whyUnchecked(edit).weight === "bad" ? 0 : 2) + (edit.transcript ? 1 : 0);
  const findings = firstFew(alike.sort((a, b) => rank(a) - rank(b)), (edits) => {
    const { text, weight } = whyUnchecked(edits[0]), where = lines(edits.map(({ call }) => call));
    return { text: `${within(edits[0])}${text}: ${count(edits.length, "edit")} at ${where}`, weight };
  });
  const checked = modifications.filter(({ isUnchecked }) => !isUnchecked);
  if (checked.length) {
    const passes = lines(checked.flatMap(({ deciding }) => deciding?.result ?? []));
    const edits = `${count(checked.length, "edit")} at ${lines(checked.map(({ call }) => call))}`;
    findings.push({ text: `a check passed (${passes}) after ${edits}`, weight: "plain" });
  }
  return findings;
}

function whyUnchecked(edit: ReportedModification): Finding {
  const { deciding, latestLater, lastPriorSuccess } = edit;
  if (edit.isLatestAmbiguous) {
    return { text: "edited, and the latest checks began together, so none decides", weight: "open" };
  }
  if (deciding) {
    const isLast = deciding.call.messageIndex === latestLater?.call.messageIndex && deciding.name === latestLater.name;
    const text = `edited, and the latest ${isLast ? "check" : deciding.name} ${outcomeOf(deciding)}`;
    return { text, weight: deciding.state === "failure" ? "bad" : "open" };
  }
  if (lastPriorSuccess) {
    return { text: `edited after the last passing check (${lineOf(lastPriorSuccess)})`, weight: "bad" };
  }
  const { excluded } = edit.counts;
  return { text: `edited, with no recognised check afterwards${excluded ? " in that directory" : ""}`, weight: "open" };
}

/** The latest run of each kind, so that a lint that passed does not hide tests that failed. */
export function checkFindings({ chronology: { checks, modifications } }: SessionReport): Finding[] {
  const lastEdits = new Map(modifications.map((edit) => [edit.transcript, edit]));
  const rank = ({ state }: ReportedCheck): number => state === "failure" ? 0 : state === "success" ? 2 : 1;
  const latest = groups(checks, ({ transcript, name }) => `${transcript} ${name}`).flatMap((runs) =>
    runs.filter(({ call }) => call.line === runs.at(-1)!.call.line).sort((a, b) => rank(a) - rank(b))[0]
  );
  return firstFew(latest.sort((a, b) => rank(a) - rank(b) || b.call.line - a.call.line), (check) => {
    const edit = lastEdits.get(check.transcript);
    const why = check.state === "unknown" && check.form !== "direct"
      ? ": it was part of a longer command"
      : check.state === "success" && edit && beganBefore(check, edit)
      ? `, but began before the last edit (line ${edit.call.line})`
      : "";
    return {
      text: `${within(check)}the latest ${check.name} ${outcomeOf(check)}${why}`,
      weight: (["bad", "open", "plain"] as const)[rank(check)],
    };
  });
}

function beganBefore({ call }: ReportedCheck, edit: ReportedModification): boolean {
  // One shell call may hold both.
  if (call.messageIndex === edit.call.messageIndex) return edit.changedAfterLastPassedCheck;
  return call.messageIndex < edit.result.messageIndex;
}

export function processFindings({ processes }: SessionReport): Finding[] {
  const rank = ({ state }: ReportedProcess): number => ["failure", "running", "unknown", "success"].indexOf(state);
  return firstFew([...processes].reverse().sort((a, b) => rank(a) - rank(b)), (process) => {
    const { state, call, launch, end, exitCode, issues, polls } = process;
    const job = `${within(process)}a background job (line ${call.line})`;
    const last = `line ${(end ?? polls.at(-1)?.result ?? launch).line}`;
    if (state === "failure") return { text: `${job} failed later, with exit ${exitCode} (${last})`, weight: "bad" };
    if (state === "success") return { text: `${job} exited 0 (${last})`, weight: "plain" };
    if (state === "running") return { text: `${job} was still running when last seen (${last})`, weight: "open" };
    return { text: `${job} has an unknown outcome: ${issues.join(", ").replaceAll("-", " ")}`, weight: "open" };
  });
}

export function failureFindings({ events }: SessionReport): Finding[] {
  return firstFew(events, (event) => ({ text: within(event) + failureSentence(event), weight: "bad" }));
}

function failureSentence({ tool, members, reason, candidateCount, candidates }: ReportedEvent): string {
  const where = lines(members.map(({ result }) => result));
  if (reason === "missing-call") return `a failure (${where}) cannot be matched to a call`;
  const call = tool === "other" ? "tool call" : `${tool} call`;
  const failed = members.length > 1 ? `the same ${call} failed ${count(members.length, "time")}` : `one ${call} failed`;
  const similar = candidates.find(({ state }) => state === "success");
  const after = similar
    ? `; a similar call succeeded (line ${similar.result.line})`
    : candidateCount
    ? `; ${count(candidateCount, "similar call")} followed (from line ${candidates[0].call.line})`
    : "";
  return `${failed} (${where}) and ${reason === "no-success" ? "did not succeed later" : "no retry succeeded"}${after}`;
}

export function gapFindings({ gaps, processes }: SessionReport): Finding[] {
  // A background job's launch and polls stay "running" for ever. The job's own finding says how it ended.
  const told = new Set(
    processes.flatMap(({ call, polls }) => [call, ...polls.map((poll) => poll.call)]).map((call) => call.messageIndex),
  );
  const open = gaps.filter(({ state, call }) => state !== "running" || !told.has(call.messageIndex));
  const wordsFor = ({ state, isAmbiguous }: ReportedGap): string =>
    isAmbiguous
      ? "with a missing or reused id"
      : { "running": "last seen running", "unknown": "with an unknown outcome", "no-result": "with no result" }[state];
  return groups(open, wordsFor).map((alike) => ({
    text: `${count(alike.length, "call")} ${wordsFor(alike[0])} (${lines(alike.map(({ call }) => call))})`,
    weight: "open",
  }));
}
