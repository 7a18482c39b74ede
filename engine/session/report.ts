// From an analysis to a report. Each field is copied by name, so nothing that an analysis gains can leak by default.
import { VERSION } from "../support/version.ts";
import type * as found from "./model/analysis.ts";
import type { EngineHashes } from "./engine_hashes.ts";
import { briefReferenceTo as at, type Reference } from "./model/entry.ts";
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
  "Only the usual ways to edit from a shell are seen, and only well-known commands and those of --check are checks.",
  "An outcome from output is what the check printed, where its exit status was lost.",
  "A check that passed after an edit may not have covered that edit.",
  "Running, cancelled, unknown and missing results are not successes.",
];

export function reportOf(log: Log, analysis: found.Analysis, hashes: EngineHashes): SessionReport {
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

function atOrNull(reference: Reference | undefined): Reference | null {
  return reference ? at(reference) : null;
}

function eventOf(event: found.FailureEvent, candidates: found.Candidate[]): ReportedEvent {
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
function keptEventOf(event: found.FailureEvent): ReportedEvent {
  const reported = eventOf(event, []), { candidateCount } = event;
  return candidateCount ? Object.defineProperty(reported, "candidates", { get: () => candidatesOf(event) }) : reported;
}

function candidatesOf(event: found.FailureEvent): found.Candidate[] {
  const listed: found.Candidate[] = [];
  if (!event.candidateCount) return listed;
  for (const { relation, state, call, result } of event.candidates()) {
    if (listed.push({ relation, state, call: at(call), result: at(result) }) === MAX_CANDIDATES) break;
  }
  return listed;
}

function gapOf({ transcript, tool, state, isAmbiguous, call, result }: found.Gap): ReportedGap {
  return { transcript, tool: publicToolName(tool), state, isAmbiguous, call: at(call), result: atOrNull(result) };
}

function processOf(process: found.BackgroundProcess): ReportedProcess {
  const { transcript, state, exitCode = null, issues, call, launch, end } = process, polls = process.polls.map(pollOf);
  return { transcript, state, exitCode, issues, call: at(call), launch: at(launch), end: atOrNull(end), polls };
}

function pollOf({ state, exitCode, hasInput, call, result }: found.Poll): ReportedProcess["polls"][number] {
  return { state, exitCode: exitCode ?? null, hasInput, call: at(call), result: atOrNull(result) };
}

function checkOf(check: found.Check): ReportedCheck {
  const { transcript, name, kind, basis, form, state, evidence = null, call, result } = check;
  return { transcript, name, kind, basis, form, state, evidence, call: at(call), result: atOrNull(result) };
}

function relatedCheckOf(related: found.RelatedCheck | undefined): ReportedRelatedCheck | null {
  if (!related) return null;
  const { check: { name, kind, state, evidence = null, call, result }, scope } = related;
  return { name, kind, state, evidence, scope, call: at(call), result: atOrNull(result) };
}

function modificationOf(modification: found.Modification): ReportedModification {
  const { prior, later, overlapping, excluded } = modification.counts;
  return {
    transcript: modification.transcript,
    tool: publicToolName(modification.tool),
    pathCount: modification.pathCount,
    call: at(modification.call),
    result: at(modification.result),
    lastPriorSuccess: relatedCheckOf(modification.lastPriorSuccess),
    latestLater: relatedCheckOf(modification.latestLater),
    deciding: relatedCheckOf(modification.deciding),
    isLatestAmbiguous: modification.isLatestAmbiguous,
    changedAfterLastPassedCheck: modification.changedAfterLastPassedCheck,
    isUnchecked: modification.isUnchecked,
    counts: { prior, later, overlapping, excluded },
  };
}
