// What a cell says. Each sentence must be true of the fault that was tried, and each size of the state that it names.
import type { ReportedFault } from "../../../engine/define/faults.ts";
import type { ExcerptWindow } from "../../../engine/report/excerpt/types.ts";
import type { FileRow, FileSpan } from "../../../engine/report/world_map.ts";
import { count } from "../../../engine/support/words.ts";
import { FAULT_WORDS } from "../text/fault_words.ts";
import { sizePhrase, VIOLATION_WORDS, windowPhrase } from "../text/phrases.ts";
import type { Cell, Moment } from "./browser/types.ts";

/** How the crashes, which are the kill or the power cut, were judged. */
export interface Crashes {
  /** Undefined where neither reached a verdict. */
  fault?: ReportedFault;
  /** Whether a failing world is the clean run's own at its point, so that the two have the same sizes. */
  areOfCleanRun: boolean;
  /** The points that were not judged, and the end of a sentence that says so. */
  unjudged?: { from: number; until: number; where: string };
}

/** The moment of a cell. */
export interface Place {
  point: number;
  /** How many stores lead to it from the call before. */
  stores: number;
}

const WHY_ALLOWED: Record<FileRow["role"], string> = {
  judged: "is neither old nor new, which breaks no rule here",
  log: "is growing, and still starts with its old content",
  created: "is not complete yet, which is allowed for a new file",
  deleted: "has changed, which is allowed for a file that ends up deleted",
  temporary: "exists, and is temporary",
  "not judged": "is neither old nor new, but the built-in rules leave it out",
};

/** For what the clean run had at a point. */
export function cleanMoment({ fault }: Crashes): Moment {
  if (!fault) return ["At point # of the clean run", "At the end of the clean run"];
  return fault === "kill"
    ? ["At crash point #", "With no crash"]
    : ["At crash point #, with nothing lost", "After the last call, with nothing lost"];
}

/** For what holds in all the worlds of a point. */
export function judgedMoment(crashes: Crashes): Moment {
  return crashes.fault === "power-loss"
    ? [
      "In each sampled state of a power cut at crash point #",
      "In each sampled state of a power cut after the last call",
    ]
    : cleanMoment(crashes);
}

export function cleanCell(role: FileRow["role"], span: FileSpan, point: number, crashes: Crashes): Cell {
  const { unjudged } = crashes, moment = cleanMoment(crashes);
  if (span.state !== "between") return { state: span.state, moment, words: spanPhrase(span) };
  return unjudged && unjudged.from <= point && point < unjudged.until
    ? {
      state: "unjudged",
      moment,
      words: `is neither old nor new, and was not judged ${unjudged.where}${measure(span)}`,
    }
    : { state: "between", moment, words: WHY_ALLOWED[role] + measure(span) };
}

/** Where a crash breaks a file, whose `span` is what the clean run had there; or, with none, fails a command. */
export function crashedCell(window: ExcerptWindow, place: Place, crashes: Crashes, span?: FileSpan): Cell {
  const { event } = FAULT_WORDS[window.fault], isEarly = !!window.endsEarly && place.point === window.last;
  const isOfPower = window.fault === "power-loss", part = isOfPower ? undefined : partPhrase(window, place, isEarly);
  const isCleanWorld = crashes.areOfCleanRun && !isEarly;
  const size = place.point === window.point ? window.size : isCleanWorld ? span?.size : undefined;
  const words = span
    ? VIOLATION_WORDS[window.violation] + bytes(size)
    : window.violation === "stuck"
    ? "is stuck"
    : "fails";
  const moments = (
    phrase: (where: string) => string,
  ): Moment => [phrase("at crash point #"), phrase("after the last call")];
  const moment: Moment = window.needsSecondCrash
    ? moments((where) => `With ${event} ${where}, and another while the check repairs what that left`)
    : isOfPower
    ? moments((where) => `In a state that a power cut ${where} can leave`)
    : part
    ? [`At crash point #, ${part}`, `At the last crash point, ${part}`]
    : cleanMoment(crashes);
  const afterwards = place.stores ? "After the last store" : "After that change";
  const otherwise = isOfPower ? "With nothing lost" : isEarly ? afterwards : "In the first run";
  const contrast = window.needsSecondCrash
    ? "With the first crash alone, the check passes."
    : span && !isCleanWorld && `${otherwise}, it ${spanPhrase(span)}.`;
  return { state: "broken", moment, words, contrast: contrast || undefined };
}

/** Which of a point's worlds a kill's window holds, where it holds only some. */
function partPhrase(window: ExcerptWindow, { point, stores }: Place, isEarly: boolean): string | undefined {
  const from = point === window.first && window.first_store || 0, to = isEarly ? window.last_store ?? 0 : stores;
  if (isEarly && (to === stores || window.violation === "too_open")) {
    return "before a change of mode, owner or extended attribute";
  }
  if (!from && to === stores) return undefined;
  if (!to) return "before the first store";
  if (!from) return `until store ${to + 1} of ${stores}`;
  return from === to ? `after store ${from} of ${stores}` : `after any of stores ${from} to ${to} of ${stores}`;
}

export function struckCell(window: ExcerptWindow, point: number): Cell {
  const { event } = FAULT_WORDS[window.fault], { finalSize } = window;
  return {
    state: "struck",
    moment: [`After ${event} at point #`, `After ${event} that follows the last call`],
    words: windowPhrase(window) + bytes(point === window.point ? window.size : undefined),
    contrast: finalSize === undefined ? undefined : `Without the fault, it ends with ${count(finalSize, "byte")}.`,
  };
}

export function unharmedCell(fault: ReportedFault): Cell {
  const words = `${FAULT_WORDS[fault].event} broke no rule, or was not tried`;
  return { state: "unharmed", moment: ["At point #", "After the last call"], words };
}

function spanPhrase(span: FileSpan): string {
  if (span.state === "absent") return "does not exist";
  return `is ${span.state === "between" ? "neither old nor new" : span.state}${measure(span)}`;
}

function measure({ kind, size }: FileSpan): string {
  return kind ? ` (${sizePhrase({ kind, size })})` : "";
}

function bytes(size: number | undefined): string {
  return size === undefined ? "" : ` (${count(size, "byte")})`;
}
