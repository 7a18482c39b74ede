// From an analysis to a report. Each field is copied by name, so nothing that an analysis gains can leak by default.
import { VERSION } from "../support/version.ts";
import type {
  Analysis,
  BackgroundProcess,
  Candidate,
  Check,
  FailureEvent,
  Gap,
  Modification,
  RelatedCheck,
} from "./model/analysis.ts";
import type { EngineHashes } from "./engine_hashes.ts";
import type { Reference } from "./model/entry.ts";
import type { Log } from "./model/log.ts";
import { deferList } from "./report_lists.ts";
import { publicToolName } from "./report_tools.ts";
import type {
  ReportedCheck,
  ReportedEvent,
  ReportedGap,
  ReportedModification,
  ReportedProcess,
  ReportedRelatedCheck,
  SessionReport,
} from "./report_types.ts";

/** Every event could list every later call, which would make a report quadratic in its log. */
export const MAX_CANDIDATES = 10;

const LIMITS = [
  "This is what the log recorded. It does not say that the task succeeded, or that any process lives now.",
  "Later means later in the file, not by the clock. Nothing is linked across transcripts, and no other file is read.",
  "A failure is recovered only by a later success of the identical call. It may have been put right in another way.",
  `A follow-up candidate is no recovery. At most ${MAX_CANDIDATES} are listed for each event.`,
  "Edits made by shell commands are not seen, and only well-known test, build and lint commands count as checks.",
  "A check that passed after an edit may not have covered that edit.",
  "Running, cancelled, unknown and missing results are not successes.",
];

export function reportOf(log: Log, analysis: Analysis, hashes: EngineHashes): SessionReport {
  const { platform, bytes, sha256, coverage } = log, { totals, checks, modifications } = analysis;
  const report: SessionReport = {
    schemaVersion: 1,
    kind: "report",
    complete: !coverage.losses.length,
    engine: { version: VERSION, ...hashes },
    source: { platform, bytes, sha256 },
    coverage,
    limits: LIMITS,
    summary: {
      ...totals,
      checks: checks.length,
      modifications: modifications.length,
      uncheckedModifications: modifications.filter(({ isUnchecked }) => isUnchecked).length,
    },
    events: [],
    gaps: analysis.gaps.map(gapOf),
    processes: analysis.processes.map(processOf),
    chronology: { checks: [], modifications: [] },
  };
  deferList(report, "events", analysis.events, keptEventOf, (event) => eventOf(event, candidatesOf(event)));
  deferList(report.chronology, "checks", checks, checkOf);
  deferList(report.chronology, "modifications", modifications, modificationOf);
  return report;
}

/** What is typed as a reference may be a whole entry, with its text. */
function at({ line, messageIndex }: Reference): Reference {
  return { line, messageIndex };
}

function atOrNull(reference: Reference | undefined): Reference | null {
  return reference ? at(reference) : null;
}

function eventOf(event: FailureEvent, candidates: Candidate[]): ReportedEvent {
  const { transcript, turn, reason, spanMs, candidateCount } = event;
  const members = event.members.map(({ call, result }) => ({
    call: atOrNull(call),
    result: at(result),
    markers: result.markers,
    exitCode: result.exitCode ?? null,
  }));
  const tool = publicToolName(event.tool);
  return { transcript, tool, turn, reason, spanMs, members, candidateCount, candidates };
}

/** Its candidates are made when read: they can outweigh all the rest, and neither text nor summary shows them. */
function keptEventOf(event: FailureEvent): ReportedEvent {
  const reported = eventOf(event, []), { candidateCount } = event;
  return candidateCount ? Object.defineProperty(reported, "candidates", { get: () => candidatesOf(event) }) : reported;
}

function candidatesOf(event: FailureEvent): Candidate[] {
  const listed: Candidate[] = [];
  if (!event.candidateCount) return listed;
  for (const { relation, state, call, result } of event.candidates()) {
    if (listed.push({ relation, state, call: at(call), result: at(result) }) === MAX_CANDIDATES) break;
  }
  return listed;
}

function gapOf({ transcript, tool, state, isAmbiguous, call, result }: Gap): ReportedGap {
  return { transcript, tool: publicToolName(tool), state, isAmbiguous, call: at(call), result: atOrNull(result) };
}

function processOf(process: BackgroundProcess): ReportedProcess {
  return {
    transcript: process.transcript,
    state: process.state,
    exitCode: process.exitCode ?? null,
    issues: process.issues,
    call: at(process.call),
    launch: at(process.launch),
    end: atOrNull(process.end),
    polls: process.polls.map(({ state, exitCode, hasInput, call, result }) => ({
      state,
      exitCode: exitCode ?? null,
      hasInput,
      call: at(call),
      result: atOrNull(result),
    })),
  };
}

function checkOf({ transcript, name, basis, form, state, call, result }: Check): ReportedCheck {
  return { transcript, name, basis, form, state, call: at(call), result: atOrNull(result) };
}

function relatedCheckOf(related: RelatedCheck | undefined): ReportedRelatedCheck | null {
  if (!related) return null;
  const { check: { name, state, call, result }, scope } = related;
  return { name, state, scope, call: at(call), result: atOrNull(result) };
}

function modificationOf(modification: Modification): ReportedModification {
  const { prior, later, overlapping, excluded } = modification.counts;
  return {
    transcript: modification.transcript,
    tool: publicToolName(modification.tool),
    pathCount: modification.pathCount,
    call: at(modification.call),
    result: at(modification.result),
    lastPriorSuccess: relatedCheckOf(modification.lastPriorSuccess),
    latestLater: relatedCheckOf(modification.latestLater),
    isLatestAmbiguous: modification.isLatestAmbiguous,
    changedAfterLastPassedCheck: modification.changedAfterLastPassedCheck,
    isUnchecked: modification.isUnchecked,
    counts: { prior, later, overlapping, excluded },
  };
}
