// The calls around a failure, with the place of its fault marked.
import type { TimelineCall } from "../../../engine/journal/timeline_schema.ts";
import type { Exhibit } from "../../../engine/report/schema.ts";
import { count } from "../../../engine/support/words.ts";
import { wordsOf } from "./fault_words.ts";
import { callPhrase, lastPointOf, pointsPhrase } from "./phrases.ts";
import { type Line, literal } from "./rows.ts";

export function callLines(calls: TimelineCall[], base: string | undefined): Line[] {
  const width = String(calls.at(-1)?.number).length;
  return calls.map((call) =>
    literal(
      `${String(call.store ? "" : call.number).padStart(width)}  ${opWord(call).padEnd(8)} ${callPhrase(call, base)}`,
    )
  );
}

export function opWord({ op, store }: Pick<TimelineCall, "store"> & { op: string }): string {
  return store ? `store ${store}` : op;
}

/** The first entry that had yet to happen in the world shown. */
export function firstLaterOf({ timeline, crash_point, after }: Exhibit): TimelineCall | undefined {
  return timeline.find(({ number, store = 0 }) => number === crash_point || store > (after.store ?? Infinity));
}

/** What lies between two entries, if anything. */
export function gapPhrase(earlier: TimelineCall | undefined, { number, store }: TimelineCall): string | undefined {
  const skipped = store ? store - (earlier?.store ?? 0) - 1 : number - (earlier?.number ?? number) - 1;
  return skipped > 0 ? count(skipped, store ? "more store" : "more call") : undefined;
}

/** Completes "a kill". */
export function reachPhrase(exhibit: Exhibit): string {
  const { crash_point, last_store, after } = exhibit, last = lastPointOf(exhibit);
  if (crash_point < last) return `from here until call ${last}`;
  if (!after.store || last_store === after.store || !wordsOf(exhibit).spansWindow) return "here";
  return last_store
    ? `from here until store ${last_store + 1}`
    : exhibit.before.store
    ? `from here until call ${last}`
    : "here";
}

/** The calls that led to the state shown. A program that reacts to its fault goes on after it. */
export function shownCalls(exhibit: Exhibit): TimelineCall[] {
  const { timeline, crash_point, injected, reaction } = exhibit;
  if (reaction || wordsOf(exhibit).spansWindow) return timeline;
  return timeline.filter(({ number }) => injected ? number < crash_point : number <= crash_point + 1);
}

/** Undefined for a kill or a power cut. */
export function strikeMark(exhibit: Exhibit): string | undefined {
  return exhibit.injected && wordsOf(exhibit).mark?.(exhibit.injected);
}

export function timelineLines(exhibit: Exhibit, base: string | undefined): Line[] {
  const { crash_point: first, injected } = exhibit, last = lastPointOf(exhibit);
  const calls = shownCalls(exhibit), lines = callLines(exhibit.timeline, base);
  const points = pointsPhrase(first, last, exhibit);
  const opening = literal(`>> ${strikeMark(exhibit) ?? crashMark(exhibit)} (${points})`, "red");
  const firstLater = firstLaterOf(exhibit), { after: { store: made = Infinity }, last_store = Infinity } = exhibit;
  const shown = calls.flatMap((call, index) => {
    const { number, store } = call, gap = gapPhrase(calls[index - 1], call);
    const isInside = store
      ? store > made && store <= last_store && wordsOf(exhibit).spansWindow
      : number >= first && number < last;
    const isGapInside = store ? isInside : !injected;
    return [
      ...gap ? [literal(`${isGapInside ? ">>" : "  "} ... ${gap}`, "dim")] : [],
      ...call === firstLater ? [opening] : [],
      { ...lines[index], text: `${isInside ? ">>" : "  "} ${lines[index].text}` },
    ];
  });
  return shown.includes(opening) ? shown : [...shown, opening];
}

function crashMark(exhibit: Exhibit): string {
  const { event, isCertain } = wordsOf(exhibit);
  if (exhibit.second_crash) return `first, ${event} here`;
  const claim = exhibit.invariant === "durable" ? "it has exited; " : "success has been claimed; ";
  return `${exhibit.violation === "not_durable" ? claim : ""}${event} ${reachPhrase(exhibit)} ${
    isCertain ? "leaves" : "can leave"
  } this`;
}
