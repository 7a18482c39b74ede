// Describes one failing world.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import type { ReportedFault } from "../define/faults.ts";
import { crashedWorldOf, type Finding } from "../faults/model/finding.ts";
import {
  baselinePoint,
  type Call,
  callAt,
  callBefore,
  isAfterMarker,
  type Journal,
  numberedCalls,
  stepsInto,
  type Store,
  storesAmong,
} from "../journal/journal.ts";
import type { TimelineCall } from "../journal/timeline_schema.ts";
import { timelineCall, timelineStore } from "../journal/timeline.ts";
import { isSame } from "../journal/tree/diff.ts";
import type { Inode, Tree } from "../journal/tree/tree.ts";
import { octal } from "../judge/rules/rulebook.ts";
import { isDatabase } from "../judge/rules/sqlite_files.ts";
import type { Window } from "../judge/rules/windows.ts";
import { callSiteOf } from "../site/call_site.ts";
import { join } from "../support/paths.ts";
import { count, type ShowPath } from "../support/words.ts";
import type { Reproduced } from "../verdict/confirmation.ts";
import type { Assess } from "../verdict/impact.ts";
import { ADVICE, databaseAdvice, mappingAdvice } from "./advice.ts";
import { affectedPaths, copyFinder } from "./damage.ts";
import { patternOf } from "./pattern.ts";
import { describeWindow, invariantName, lastStoreOf } from "./reported_window.ts";
import type { Exhibit, ReportedCall } from "./schema.ts";

/** How many calls are shown on each side of each edge of the window. */
const CONTEXT = 3;

export async function exhibitOf(
  fault: ReportedFault,
  finding: Finding,
  reproduced: Reproduced,
  assess: Assess,
  show: ShowPath,
): Promise<Exhibit> {
  const { journal, point, window, check } = finding, crashed = crashedWorldOf(finding);
  const findCopy = copyFinder(crashed);
  const { damagedFrom: first = window.first, cleanRun = journal, explanation } = finding;
  const { pattern, path } = patternOf({ ...finding, journal: cleanRun, window: { ...window, first } }, (path) => {
    const old = journal.start.lookup(path);
    const wasCopiedByRun = (other: Bytes): boolean => {
      const atStart = journal.start.lookup(other);
      return !atStart || !isSame(atStart, old!);
    };
    return findCopy(old, wasCopiedByRun) !== undefined;
  });
  const isOfDatabase = window.rule === "hybrid" && pattern === "overwrite in place" &&
    [journal.start, journal.final].every((tree) => isDatabase(tree.lookup(window.subject!)!.content));
  const { paths, omitted } = affectedPaths(finding, crashed, show);
  const made = finding.stores ?? 0, stores = made ? storesAmong(stepsInto(journal, point)) : [];
  const [after, before] = await Promise.all([
    reportedCall(journal, stores[made - 1] ?? callBefore(journal, point), "(start)", made),
    reportedCall(journal, stores[made] ?? callAt(journal, point), "(end)", made + 1),
  ]);
  const lastStore = made && window.last === point ? lastStoreOf(window) : undefined;
  return {
    fault,
    crash_point: point,
    last_crash_point: window.last,
    last_store: lastStore,
    after,
    before,
    after_marker: journal.markerPoint === undefined ? undefined : isAfterMarker(journal, point),
    invariant: invariantName(window, check !== undefined),
    violation: window.rule,
    impact: assess(window).impact,
    impact_reason: assess(window).cause,
    subject: describeWindow(window, assess, show).subject,
    ...sentences(window, journal, crashed, show),
    check_last_line: (check ?? (window.rule === "hang" ? undefined : window))?.lastLine,
    reproduced,
    pattern,
    advice:
      (made && pattern === "overwrite in place" ? mappingAdvice : isOfDatabase ? databaseAdvice : ADVICE[pattern])(
        path ? show(path) : "the state",
      ),
    timeline: explanation?.reaction
      ? timeline(journal, point, baselinePoint(journal), callsOn(window.subject, journal, point))
      : withStores(timeline(journal, point, window.last), stores, point, [made, lastStore ?? stores.length]),
    paths,
    paths_omitted: omitted || undefined,
    ...explanation,
    ...finding.second && asSecondCrash(await exhibitOf(fault, finding.second, reproduced, assess, show)),
  };
}

/** The mistake is the recovery's. */
function asSecondCrash({ pattern, advice, missing_sync_proved, ...exhibit }: Exhibit): Partial<Exhibit> {
  const { crash_point, last_crash_point, last_store, after, before, timeline, lost, lost_omitted, missing_sync } =
    exhibit;
  return {
    ...{ pattern, missing_sync_proved, advice: `In the recovery: ${advice}` },
    second_crash: {
      crash_point,
      last_crash_point,
      last_store,
      after,
      before,
      timeline,
      lost,
      lost_omitted,
      missing_sync,
    },
  };
}

async function reportedCall(
  journal: Journal,
  call: Call | Store | undefined,
  edge: "(start)" | "(end)",
  store: number,
): Promise<ReportedCall> {
  if (!call) return { op: edge, path: toText(journal.root) };
  if (call.kind === "store") return { op: "store", store, path: toText(call.path), call_site: await callSiteOf(call) };
  return { op: call.op, path: toText(call.path), to: call.to && toText(call.to), call_site: await callSiteOf(call) };
}

/** The first few calls from `point` on that changed a path. They may be all that explains its loss. */
function callsOn(path: Bytes | undefined, journal: Journal, point: number): number[] {
  const isOn = (call: Call): boolean =>
    call.effects.length > 0 && (call.to ?? call.path) === join(journal.root, path ?? "");
  const numbers = [];
  for (const [number, call] of numberedCalls(journal)) {
    if (number >= point && isOn(call) && numbers.push(number) === CONTEXT) break;
  }
  return numbers;
}

function timeline(journal: Journal, first: number, last: number, others: number[] = []): TimelineCall[] {
  const around = (point: number): number[] =>
    Array.from({ length: 2 * CONTEXT }, (_, index) => point - CONTEXT + index);
  return [...new Set([...others, ...around(first).slice(0, -1), ...around(last).slice(CONTEXT - 1, -1)])]
    .filter((number) => callAt(journal, number)).sort((a, b) => a - b)
    .map((number) => timelineCall(callAt(journal, number)!, number));
}

/** Adds those of the `stores` into a point that lie around the window's edges, and the last. */
function withStores(calls: TimelineCall[], stores: Store[], point: number, edges: number[]): TimelineCall[] {
  const numbers = [...new Set([...edges.flatMap((edge) => [edge - 1, edge, edge + 1]), stores.length])]
    .filter((number) => stores[number - 1]).sort((a, b) => a - b);
  const shown = numbers.map((number) => timelineStore(stores[number - 1], point - 1, number));
  return [...calls.filter(({ number }) => number < point), ...shown, ...calls.filter(({ number }) => number >= point)];
}

function sizeOf(inode: Inode | undefined): string {
  return inode?.kind === "file" ? count(inode.content.size, "byte") : `a ${inode?.kind}`;
}

function sentences(
  window: Window,
  { start, final }: Journal,
  crashed: Tree,
  show: ShowPath,
): Pick<Exhibit, "expected" | "observed"> {
  const { rule, subject = "", outcome, lastLine } = window, name = show(subject);
  const before = start.lookup(subject), after = final.lookup(subject), found = crashed.lookup(subject);
  const said = lastLine ? `: ${lastLine}` : ".";
  const holds = found?.kind !== "file"
    ? `is ${sizeOf(found)}`
    : found.content.size
    ? `holds ${sizeOf(found)}`
    : "is empty";
  switch (rule) {
    case "missing":
      return {
        expected: `${name} exists, as it does before and after the operation.`,
        observed: `${name} is missing.`,
      };
    case "hybrid":
      return {
        expected: `${name} holds its old content (${sizeOf(before)}) or ${
          outcome?.includes("no crash") ? "a complete new one" : `its new content (${sizeOf(after)})`
        }.`,
        observed: `${name} ${outcome ?? `${holds}, which is neither the old nor the new content`}.`,
      };
    case "lost":
      return {
        expected: `${name} (${
          sizeOf(before)
        }) is read and then removed, so it stays until a file written from it is complete.`,
        observed: `${name} is ${
          found ? "overwritten" : "gone"
        }, and no file that was written since it was read is complete.`,
      };
    case "too_open": {
      const [old, last, now] = [before, after, found].map((inode) => octal(inode!.attributes.mode));
      return {
        expected: `${name} is no more open than its old mode (${old}) or its new mode (${last}) allows.`,
        observed: `${name} has the mode ${now}.`,
      };
    }
    case "rewritten":
      return {
        expected: `${name} only grows, so it starts with its old ${sizeOf(before)}.`,
        observed: `${name} ${holds}, and no longer starts with its old content.`,
      };
    case "lost_update":
      return {
        expected:
          `${name} is as the two commands leave it in one order or the other, or as one leaves it where the other fails.`,
        observed: `${name} ${outcome}.`,
      };
    case "hang":
      return { expected: "The program ends.", observed: `The program hangs: it ${outcome}${said}` };
    case "not_durable":
    case "silent_failure":
      if (window.isAfterEarlierMarker) {
        return {
          expected: `After each marker, ${name} is as it was at that moment, or is a later version.`,
          observed: `Success was claimed, but ${name} ${outcome}.`,
        };
      }
      return {
        expected: `Once ${window.isAfterExit ? "the operation has exited" : "success is claimed"}, ${name} ${
          !after ? "is gone" : before || outcome ? "holds its new content" : "exists"
        }.`,
        observed: `${window.isAfterExit ? "The operation had exited" : "Success was claimed"}, but ${name} ${
          outcome ?? (!after ? "is still there" : found ? "still holds its old content" : "does not exist")
        }.`,
      };
    case "partial":
      return {
        expected: `The new file ${name} is absent or complete (${sizeOf(after)}).`,
        observed: `${name} ${outcome ?? `${holds}, and is not complete`}.`,
      };
    case "checker":
      return { expected: "The check passes.", observed: `The check ${outcome}${said}` };
    case "stuck":
      return {
        expected: "Run again, the operation ends as a clean first or second run does.",
        observed: `Run again, the operation ${outcome}${said}`,
      };
  }
}
