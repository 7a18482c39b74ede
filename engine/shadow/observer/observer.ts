// Turns verdicts into events. Whether the mode allows that is for the caller to say.
import type { Define } from "../../define/define.ts";
import { loadCase } from "../../report/cases/load.ts";
import type { Case } from "../../report/cases/schema.ts";
import type { Report } from "../../report/schema.ts";
import { hashOfJson } from "../../support/hashes.ts";
import { baseName, isWithin } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import { type Revision, revisionOf, tryGit } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import type { Subject } from "../store/event.ts";
import type { Draft, Store } from "../store/store.ts";
import { placeIn, portableCase } from "./case.ts";
import { failFinding, repeatedUnknownFinding, timeOutFinding } from "./findings.ts";
import { commandHash, defineHash, failFingerprint, fingerprintOf } from "./fingerprints.ts";
import { guardsHash } from "./guards.ts";
import { findingsBefore, keepWithinBytes, wasUnknownBefore } from "./history.ts";

export interface Observation {
  report: Report;
  define: Define;
  durationMs: number;
  revision: Revision;
  /** For an exploration of a copy: the real path of its top, which `define` is spelt from and its guards are read in. */
  top?: string;
  /** On a FAIL. Default: the file that the report names; with `top`, whose report is not trusted, the card's own. */
  saved?: Case;
  /** The fingerprint of the one card that a PASS may resolve. Default: every card of the define. */
  onlyFor?: string;
}

type Common = Revision & Pick<Draft, "env"> & { duration_ms: number; subject: Subject };

/** Call it only once the state is back, since the state may hold the store. */
export async function observeVerdict(store: Store, observation: Observation): Promise<void> {
  const { report, define, durationMs } = observation, { repository } = store, top = observation.top ?? repository.top;
  const isStoreAstray = report.unknown_reason === "state_rewrite_failed" &&
    isWithin(repository.storeDirectory, realPath(define.state));
  if (report.verdict === "SETUP_ERROR" || isStoreAstray) return;
  const subject = await subjectOf(define, top, report.persistence_model);
  const common = { ...observation.revision, duration_ms: durationMs, subject, env: define.env };
  const evidenceFor = async (fingerprint: string): Promise<Pick<Draft, "blobs" | "redacted">> => {
    const isReadable = observation.top === undefined && report.case.startsWith("/");
    const saved = observation.saved ?? (isReadable ? loadCase(report.case, undefined).saved : undefined);
    if (!saved) return await earlierCase(store, fingerprint);
    const { hash, redacted } = await store.putJson(portableCase(saved, define, top), define.env);
    return { blobs: { case: hash }, redacted };
  };
  await record(store, report, common, { top, program: define.operation[0], evidenceFor, onlyFor: observation.onlyFor });
}

/** For `sideeye run`, which has a command in place of a define, and no case. */
export async function observeRun(store: Store, report: Report, argv: string[], durationMs: number): Promise<void> {
  if (report.verdict === "SETUP_ERROR") return;
  const { top } = store.repository, model = report.persistence_model ?? "process-kill";
  const subject: Subject = { define: await commandHash(argv, report, top), guards: await hashOfJson([]), model };
  const common = { ...await revisionOf(store.repository), duration_ms: durationMs, subject };
  await record(store, report, common, { top, program: argv[0] });
}

export async function subjectOf(define: Define, top: string, model: Case["power_loss"]): Promise<Subject> {
  const [ofDefine, guards] = await Promise.all([defineHash(define, top), guardsHash(define, top)]);
  return { define: ofDefine, guards, model: model ?? "process-kill" };
}

/** A config that git does not track is in no commit, so no commit has what was explored. */
export async function revisionFor(repository: Repository, { configPath }: Define): Promise<Revision> {
  const { top } = repository, revision = await revisionOf(repository);
  if (revision.dirty || !configPath) return revision;
  const listing = ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", placeIn(top, realPath(configPath))];
  return { ...revision, dirty: (await tryGit(top, listing)).code !== 0 };
}

interface Origin {
  top: string;
  program: string;
  onlyFor?: string;
  evidenceFor?(fingerprint: string): Promise<Pick<Draft, "blobs" | "redacted">>;
}

async function record(store: Store, report: Report, common: Common, origin: Origin): Promise<void> {
  const { subject: { define, model }, commit, dirty } = common;
  if (report.verdict === "FAIL") {
    const fingerprint = await failFingerprint(define, report.earliest!, origin.top);
    const evidence = await origin.evidenceFor?.(fingerprint), finding = failFinding(report.earliest!, model);
    await store.append({ ...common, ...evidence, kind: "finding", outcome: "FAIL", fingerprint, finding });
  } else if (report.verdict === "PASS") {
    const later_than = commit && !dirty ? await findingsBefore(store, define, commit) : [];
    await store.append({ ...common, kind: "verdict", outcome: "PASS", fingerprint: origin.onlyFor, later_than });
  } else await recordUnknown(store, report.unknown_reason!, common, baseName(origin.program));
  await keepWithinBytes(store);
}

async function recordUnknown(store: Store, reason: string, common: Common, program: string): Promise<void> {
  const { define } = common.subject;
  const finding = reason === "child_timed_out"
    ? timeOutFinding(program)
    : await wasUnknownBefore(store, define, reason) && repeatedUnknownFinding(program, reason);
  const parent = await store.append({ ...common, kind: "verdict", outcome: "UNKNOWN", note: reason });
  if (!finding) return;
  const fingerprint = await fingerprintOf(finding.detector, define, reason);
  await store.append({ ...common, kind: "finding", outcome: "UNKNOWN", fingerprint, finding, parent });
}

async function earlierCase(store: Store, fingerprint: string): Promise<Pick<Draft, "blobs" | "redacted">> {
  for await (const { kind, blobs, redacted } of store.eventsWith(fingerprint)) {
    if (kind === "finding" && blobs?.case) return { blobs: { case: blobs.case }, redacted };
  }
  return {};
}
