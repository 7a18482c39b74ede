// The cards as a person or a program sees them, and the decisions that either page or terminal can make.
import type { ReportedFault } from "../define/faults.ts";
import { Refusal } from "../support/refusal.ts";
import { type Attachment, attachmentsOf } from "./store/attachments.ts";
import { type Card, cardsOf, type CardState, DAY_MILLISECONDS, isRepairable, openSiblingsOf } from "./store/cards.ts";
import { type Finding, modelsIn, type ShadowEvent } from "./store/event.ts";
import type { NamedModel } from "./store/fault_model.ts";
import { headOf, revisionOf } from "./git/git.ts";
import { type Receipt, receiptSchema } from "./store/receipt.ts";
import { requestCancel, whileIdle } from "./repair/job_lock.ts";
import { type JobRecord, readRecord } from "./repair/job_record.ts";
import { dropDiscarded } from "./store/retention.ts";
import type { Store } from "./store/store.ts";

export interface CardSummary extends Pick<Finding, "title" | "severity"> {
  id: string;
  state: CardState;
  occurrences: number;
  revisions: string[];
  promotable: boolean;
  muted: boolean;
  snoozed_until: string | null;
  first_seen: string;
  last_seen: string;
}

export interface CardDetail extends CardSummary, Finding {
  fingerprint: string;
  faults: ReportedFault[];
  /** The same, each with its model of power loss and its depth. A FAIL has one. */
  models: NamedModel[];
  /** For a card with a patch: the other failures of its define that are not resolved. */
  siblings: { id: string; model: NamedModel }[];
  attachments: Attachment[];
  redacted: string[];
  repairable: boolean;
  /** Why it is not promotable. */
  obstacle: string | null;
  receipt: Receipt | null;
  patch: string | null;
  /** From `analysis.command`: a model's words, and no evidence. */
  comment: string | null;
  history: Pick<ShadowEvent, "time" | "kind" | "outcome" | "commit" | "dirty" | "note">[];
}

export interface RunningJob extends Pick<JobRecord, "account" | "started"> {
  /** Its card's. */
  id: string;
}

type Repair = Pick<CardDetail, "receipt" | "patch">;

export type Decision = "snooze" | "mute" | "discard" | "restore";

export async function readCards(store: Store): Promise<Card[]> {
  return cardsOf((await store.read()).events, store.settings);
}

/** Any start of an id will do, if only one card has it. */
export async function cardNamed(store: Store, id: string): Promise<Card> {
  const matches = (await readCards(store)).filter(({ fingerprint }) => id !== "" && fingerprint.startsWith(id));
  if (matches.length === 1) return matches[0];
  const fault = matches.length
    ? `${matches.length} cards have ids that start with "${id}"`
    : `There is no card "${id}"`;
  throw new Refusal("define_invalid", fault, '"sideeye shadow inbox --all" lists the ids.');
}

export async function detailOf(store: Store, card: Card, head?: string | null): Promise<CardDetail> {
  const { fingerprint, events } = card, repair = await repairOf(store, card);
  const models = modelsIn(card.basis), siblings = card.proved ? openSiblingsOf(card, await readCards(store)) : [];
  const obstacle = obstacleTo(card, repair, head === undefined ? await headOf(store.repository) : head);
  return {
    ...summaryOf(card, obstacle),
    ...card.finding,
    fingerprint,
    faults: models.map(({ fault }) => fault),
    models,
    siblings: siblings.map(({ id, basis }) => ({ id, model: modelsIn(basis)[0] })),
    attachments: await attachmentsOf(store, card),
    redacted: [...new Set(events.flatMap(({ redacted }) => redacted))].sort(),
    repairable: isRepairable(card),
    obstacle,
    ...repair,
    comment: events.findLast(({ kind, outcome }) => kind === "analysis" && outcome === "commented")?.note ?? null,
    history: events.filter(({ kind }) => kind !== "spend")
      .map(({ time, kind, outcome, commit, dirty, note }) => ({ time, kind, outcome, commit, dirty, note })),
  };
}

export async function summariesOf(store: Store, cards: Card[]): Promise<CardSummary[]> {
  const head = cards.length ? await headOf(store.repository) : null;
  const repairs = await Promise.all(cards.map((card) => repairOf(store, card)));
  return cards.map((card, index) => summaryOf(card, obstacleTo(card, repairs[index], head)));
}

export async function runningJob(store: Store, cards: Card[]): Promise<RunningJob | null> {
  const record = readRecord(store), card = cards.find(({ fingerprint }) => fingerprint === record?.fingerprint);
  // A job that was killed leaves its record, but not its lock.
  if (!record || !card || await whileIdle(store, () => Promise.resolve())) return null;
  return { id: card.id, account: record.account, started: record.started };
}

function summaryOf(card: Card, obstacle: string | null): CardSummary {
  const { id, finding, state, occurrences, revisions, events } = card;
  const findings = events.filter(({ kind }) => kind === "finding");
  return {
    id,
    title: finding.title,
    state,
    severity: finding.severity,
    occurrences,
    revisions,
    promotable: obstacle === null,
    muted: card.isMuted,
    snoozed_until: card.snoozedUntil ?? null,
    first_seen: findings[0].time,
    last_seen: findings.at(-1)!.time,
  };
}

async function repairOf(store: Store, { repair }: Card): Promise<Repair> {
  const text = await store.blob(repair?.blobs?.receipt);
  return {
    receipt: text === undefined ? null : receiptSchema.safeParse(JSON.parse(text)).data ?? null,
    patch: await store.blob(repair?.blobs?.patch) ?? null,
  };
}

function obstacleTo({ state, repair }: Card, { receipt, patch }: Repair, head: string | null): string | null {
  if (state !== "verified") return `The card is ${state}, and only a verified one can be promoted`;
  if (receipt?.outcome !== "verified") return "Its receipt is missing or has been changed";
  if (patch === null || receipt.patch?.sha256 !== repair!.blobs!.patch) {
    return "Its patch is not the one that was verified";
  }
  if (!receipt.clean_up.is_clean) return "The repair's clean-up failed";
  const { base } = receipt.revisions;
  return head === base ? null : `The head has moved since the patch was verified at ${base.slice(0, 10)}`;
}

export async function decide(store: Store, card: Card, decision: Decision, snoozeDays = 7): Promise<ShadowEvent> {
  const event = await store.append({
    kind: "decision",
    outcome: decision,
    fingerprint: card.fingerprint,
    parent: card.basis,
    until: decision === "snooze" ? new Date(Date.now() + snoozeDays * DAY_MILLISECONDS).toISOString() : undefined,
    ...await revisionOf(store.repository),
  });
  if (decision === "discard") {
    // A job that is too slow to wait for drops its own results when it ends.
    await requestCancel(store, card);
    await dropDiscarded(store, card.fingerprint);
  }
  return event;
}
