// Sentences on a fault: its verdict, the call that it struck, and how the program took that. Nothing here is escaped.
import type { Injected, Reaction } from "../../../engine/faults/model/explanation.ts";
import { signalName } from "../../../engine/process/ending.ts";
import type { Exhibit, FaultVerdict, Report } from "../../../engine/report/schema.ts";
import { count } from "../../../engine/support/words.ts";
import { FAULT_WORDS, faultOf, wordsOf } from "./fault_words.ts";
import { callPhrase, impactWord, windowPhrase } from "./phrases.ts";
import { messageLines } from "./rows.ts";

export function idlePhrase({ points }: FaultVerdict): string {
  return points ? "nothing to act on: no rule binds the files that it can damage" : "nothing to act on";
}

/** What a fault's verdict rests on, in a line. The cause of the report's own UNKNOWN is not said twice. */
export function faultGist(one: FaultVerdict, report: Report): string {
  const { fault, finding, unknown_reason, message = "", runs } = one;
  if (finding) {
    const notes = [impactWord(finding.impact), finding.injected?.unsynced_bytes_lost && "from a model"].filter(Boolean);
    return windowPhrase(finding) + (notes.length ? ` (${notes.join(", ")})` : "");
  }
  if (!unknown_reason) return runs ? "" : FAULT_WORDS[fault].withoutRuns ?? "";
  return message === report.message ? unknown_reason : `${unknown_reason}: ${messageLines(message)[0].text}`;
}

/**
 * Reads and calls outside the state have no number. Nor is that of a held call known, since the other command's calls
 * take the next ones.
 */
function numberOf({ op, path, signal, held }: Injected, { crash_point, timeline }: Exhibit): number | undefined {
  const number = signal ? crash_point - 1 : crash_point;
  return !held && timeline.some((call) => call.number === number && call.op === op && call.path === path)
    ? number
    : undefined;
}

/** Undefined for a kill or a power cut, which strike no call. */
export function strikePhrase(exhibit: Exhibit, base?: string): string | undefined {
  const { injected } = exhibit;
  if (!injected) return undefined;
  const number = numberOf(injected, exhibit), { other_held_at: other } = injected;
  const call = struckCall(injected, base) + (number ? ` (call ${number})` : "");
  return wordsOf(exhibit).strike?.(injected, call, other && struckCall(other, base));
}

function struckCall(call: Injected, base?: string): string {
  const phrase = callPhrase(call, base), { op, read } = call, target = phrase === "." ? "the state directory" : phrase;
  if (read) {
    const from = read.offset ? `, ${count(read.offset, "byte")} in` : "";
    return `the ${read.kind} of ${target} (its ${read.kind} number ${read.number}${from})`;
  }
  // An earlier release did not store which.
  return op === "read" ? `an open or read of ${target}` : `the ${op} ${op === "write" ? "to" : "of"} ${target}`;
}

/** For each command that met the fault: how it ended, and then what it printed last. */
export function reactionsOf({ injected, reaction, rival_reaction }: Exhibit): [who: string, ...lines: string[]][] {
  if (!injected) return [];
  if (!reaction) return [["program", `does not handle ${injected.signal} there, so it ends at once`]];
  return rival_reaction
    ? [["operation", ...reactionLines(reaction)], ["rival", ...reactionLines(rival_reaction)]]
    : [["program", ...reactionLines(reaction)]];
}

/** The strike and each command's ending, as sentences. None for a kill or a power cut. */
export function storyOf(exhibit: Exhibit, base?: string): string[] {
  const strike = strikePhrase(exhibit, base);
  return strike ? [strike, ...reactionsOf(exhibit).map(([who, ending]) => `The ${who} ${ending}.`)] : [];
}

function reactionLines({ exit_code, signal, hung_seconds, claimed_success, last_line }: Reaction): string[] {
  const ending = hung_seconds !== undefined
    ? `was still running after ${hung_seconds} s`
    : signal
    ? `was ended by ${signalName(signal)}`
    : `exited with status ${exit_code}`;
  const summary = ending + (claimed_success ? ", claiming success" : "");
  return last_line === undefined ? [`${summary}, and printed nothing`] : [summary, `printed: ${last_line}`];
}

/** The check's first failure may be under another fault than the exhibit's. */
export function firstCheckFailure(ofCheck: Exhibit, lead: Exhibit): string {
  const under = faultOf(ofCheck) === faultOf(lead) ? "" : `under ${faultOf(ofCheck)} `;
  return `first fails ${under}at ${wordsOf(ofCheck).point} ${ofCheck.crash_point}`;
}

/** What a `suggested_scratch` would leave to the check. */
export function onlyBuiltInPhrase({ windows = [] }: Report): string {
  const isWider = windows.some(({ violation }) => violation === "silent_failure" || violation === "lost_update");
  return `held in every world: only the built-in ${isWider ? "rules" : "old-or-new rule"} failed`;
}

export function amountsPhrase({ points, runs }: Pick<FaultVerdict, "points" | "runs">): string {
  return `${count(points, "point")}, ${count(runs, "run")}`;
}
