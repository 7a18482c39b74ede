// Turns verdicts into events. Whether the mode allows that is for the caller to say.
import { withOwnConfig } from "../../define/additions.ts";
import { loadConfig } from "../../define/config.ts";
import type { Define } from "../../define/define.ts";
import type { Fault } from "../../define/faults.ts";
import { loadCase } from "../../report/cases/load.ts";
import type { Case } from "../../report/cases/schema.ts";
import type { Report } from "../../report/schema.ts";
import { hashOfJson } from "../../support/hashes.ts";
import { baseName, isWithin, join } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import { shellLine } from "../../support/words.ts";
import type { Revision } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { type WorkingTree, workingTreeOf } from "../git/working_tree.ts";
import type { Subject } from "../store/event.ts";
import type { Draft, Store } from "../store/store.ts";
import { portableCase, replacePath } from "./case.ts";
import { failDraft } from "./fail_draft.ts";
import { type Failure, failuresIn, faultOf, faultsWhere } from "./failures.ts";
import { type Names, namesOf, repeatedUnknownFinding, timeOutFinding } from "./findings.ts";
import { commandHash, fingerprintOf } from "./fingerprints.ts";
import { guardedFiles } from "./guards.ts";
import { findingsBefore, keepWithinBytes, wasUnknownBefore } from "./history.ts";
import { refutePatches } from "./refutation.ts";
import { caseOfRun, isPutBack, isTemporary } from "./run_case.ts";
import { subjectOf } from "./subject.ts";

export interface Observation {
  report: Report;
  define: Define;
  durationMs: number;
  revision: Revision;
  /** For an exploration of a copy: the real path of its top, which `define` is spelt from and its guards are read in. */
  top?: string;
  /** One for each fault that failed. Default: the files that the report names, which is not trusted with `top`. */
  cases?: Case[];
  /** The fingerprint of the one card that a PASS may resolve. Default: every card of the define. */
  onlyFor?: string;
}

type Common = Revision & Pick<Draft, "env"> & { duration_ms: number };
type Evidence = Pick<Draft, "blobs" | "redacted" | "note">;

/** Call it only once the state is back, since the state may hold the store. */
export async function observeVerdict(store: Store, observation: Observation): Promise<void> {
  const { report, durationMs, onlyFor } = observation, { repository } = store, top = observation.top ?? repository.top;
  const define = withOwnConfig(observation.define);
  const isStoreAstray = report.unknown_reason === "state_rewrite_failed" &&
    isWithin(repository.storeDirectory, realPath(define.state));
  if (report.verdict === "SETUP_ERROR" || isStoreAstray) return;
  const subjectFor = async (faults: Fault[]): Promise<Subject> => ({
    ...await subjectOf(define, top, report.persistence_model, faults, repository.top),
    ...await commandBehind(store, define),
  });
  const common = { ...observation.revision, duration_ms: durationMs, env: define.env };
  const evidenceFor = async ({ fault, casePath }: Failure, fingerprint: string): Promise<Evidence> => {
    const isReadable = observation.top === undefined && casePath.startsWith("/");
    const cases = observation.cases ?? (isReadable ? [loadCase(casePath, undefined).saved] : []);
    const saved = cases.find((one) => faultOf(one) === fault);
    if (!saved) return await earlierCase(store, fingerprint);
    const { hash, redacted } = await store.putJson(portableCase(saved, define, top), define.env);
    return { blobs: { case: hash }, redacted };
  };
  const [program] = define.server?.command ?? define.operation;
  await record(store, report, common, { top, program, names: namesOf(define, top), subjectFor, evidenceFor, onlyFor });
}

/** For `sideeye run`, which has a command in place of a define. Its case is made from the define that it saved. */
export async function observeRun(store: Store, report: Report, argv: string[], durationMs: number): Promise<void> {
  if (report.verdict === "SETUP_ERROR") return;
  const { repository } = store, { top } = repository, model = report.persistence_model ?? "process-kill";
  const define = report.saved_define === undefined ? undefined : loadConfig(report.saved_define);
  const ofCommand: Subject = { define: await commandHash(argv, report, top), guards: await hashOfJson([]), model };
  const subjectFor = async (faults: Fault[]): Promise<Subject> =>
    define && !isTemporary(define)
      ? await subjectOf(define, top, report.persistence_model, faults)
      : { ...ofCommand, faults };
  const evidenceFor = async ({ exhibit }: Failure): Promise<Evidence> => {
    if (!define) return {};
    const saved = portableCase(caseOfRun(report, exhibit, define), define, top);
    const { hash, redacted } = await store.putJson(saved, define.env);
    return { blobs: { case: hash }, redacted, note: noteOnSaved(define) };
  };
  const { commit, changed } = await workingTreeOf(repository);
  // The define puts back what the command itself has changed.
  const dirty = changed.some((path) => !define || !isPutBack(define, join(top, path)));
  const common = { commit, dirty, duration_ms: durationMs, env: define?.env };
  const names = define && !isTemporary(define)
    ? namesOf(define, top)
    : { operation: shellLine(argv.map((word) => replacePath(word, top, "."))) };
  await record(store, report, common, { top, program: argv[0], names, subjectFor, evidenceFor });
}

function noteOnSaved({ configPath }: Define): string {
  return `Its define was saved as ${configPath}`;
}

/** A define that `run` saved for one finding stands for that command, whose card it must find again. */
async function commandBehind(store: Store, define: Define): Promise<Partial<Subject>> {
  if (!isTemporary(define)) return {};
  for await (const { subject } of store.eventsWith(JSON.stringify(noteOnSaved(define)))) {
    if (subject) return { define: subject.define };
  }
  return {};
}

/**
 * A define need not be committed: a repair takes it from the working tree, if it is still the same. Where the tree has
 * changed since `before`, the verdict is of neither revision.
 */
export async function revisionFor(repository: Repository, define: Define, before?: WorkingTree): Promise<Revision> {
  const now = await workingTreeOf(repository), changed = [...now.changed, ...before?.changed ?? []];
  const ofDefine = changed.length ? guardedFiles(withOwnConfig(define), repository.top) : [];
  const hasMoved = before && JSON.stringify(before) !== JSON.stringify(now);
  const counts = (path: string): boolean => !ofDefine.includes(path) && !isPutBack(define, join(repository.top, path));
  return { commit: now.commit, dirty: hasMoved || changed.some(counts) };
}

interface Origin {
  top: string;
  program: string;
  names: Names;
  onlyFor?: string;
  subjectFor(faults: Fault[]): Subject | Promise<Subject>;
  evidenceFor?(failure: Failure, fingerprint: string): Promise<Evidence>;
}

/** Each fault's verdict counts by itself, so one report can give findings and a PASS. */
async function record(store: Store, report: Report, common: Common, origin: Origin): Promise<void> {
  // The inbox leads with the newest card, which should be the kill's: its fix mostly mends the other faults too.
  for (const failure of failuresIn(report).toReversed()) {
    const draft = await failDraft(store, failure.exhibit, await origin.subjectFor([failure.fault]), origin);
    const found = await store.append({
      ...common,
      ...await origin.evidenceFor?.(failure, draft.fingerprint),
      ...draft,
    });
    if (origin.top === store.repository.top) await refutePatches(store, found);
  }
  await recordPass(store, report, common, origin);
  if (report.verdict === "UNKNOWN") await recordUnknown(store, report, common, origin);
  await keepWithinBytes(store);
}

async function recordPass(store: Store, report: Report, common: Common, origin: Origin): Promise<void> {
  const passed = report.faults?.filter(({ verdict }) => verdict === "PASS") ?? [], { commit, dirty } = common;
  if (!passed.length) return;
  const subject = await origin.subjectFor(passed.map(faultOf));
  await store.append({
    ...common,
    kind: "verdict",
    outcome: "PASS",
    subject: { ...subject, depth: report.second_crashes ? 2 : undefined },
    note: `Under ${passed.map(({ fault }) => fault).join(", ")}`,
    fingerprint: origin.onlyFor,
    later_than: commit && !dirty ? await findingsBefore(store, subject.define, commit) : [],
    failed: failuresIn(report).map(({ fault }) => fault),
  });
}

async function recordUnknown(store: Store, report: Report, shared: Common, origin: Origin): Promise<void> {
  const reason = report.unknown_reason!, program = baseName(origin.program);
  // None, where it ended before any fault was tried. Then a PASS under any shows that it is over.
  const subject = await origin.subjectFor(faultsWhere(report, ({ unknown_reason }) => unknown_reason === reason));
  const common = { ...shared, subject }, { define } = subject;
  const finding = reason === "child_timed_out"
    ? timeOutFinding(program)
    : await wasUnknownBefore(store, subject, reason) && repeatedUnknownFinding(program, reason);
  const parent = await store.append({ ...common, kind: "verdict", outcome: "UNKNOWN", note: reason });
  if (!finding) return;
  const fingerprint = await fingerprintOf(finding.detector, define, reason);
  await store.append({
    ...common,
    kind: "finding",
    outcome: "UNKNOWN",
    fingerprint,
    finding: { ...finding, ...origin.names },
    parent,
  });
}

async function earlierCase(store: Store, fingerprint: string): Promise<Evidence> {
  for await (const { kind, blobs, redacted } of store.eventsWith(fingerprint)) {
    if (kind === "finding" && blobs?.case) return { blobs: { case: blobs.case }, redacted };
  }
  return {};
}
