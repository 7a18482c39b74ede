// Cards and receipts for a terminal. renderRows escapes all that was stored.
import type { CardDetail } from "../../../engine/shadow/inbox.ts";
import type { Receipt } from "../../../engine/shadow/store/receipt.ts";
import { count } from "../../../engine/support/words.ts";
import { type Line, literal, type Look, renderRows, type Row, type Style } from "../text/rows.ts";
import { callLines } from "../text/timeline.ts";
import {
  COMMENT_LABEL,
  failingIndex,
  failingPhrase,
  faultsPhrase,
  hidingOf,
  historyNote,
  historyPhrase,
  nextStep,
  patchPhrase,
  receiptFacts,
  seenPhrase,
  shortCommit,
  siblingLines,
  stateOf,
  type Tone,
} from "./card_words.ts";

const STYLES: Record<Tone, Style> = { good: "green", bad: "red", warn: "yellow", busy: "bold", unsure: "bold" };
const CHECK_STYLES = { "passed": undefined, "failed": "red", "not run": "dim" } as const;
const MOST_HISTORY = 12;

export function renderInbox(cards: CardDetail[], hidden: number, look: Look): string {
  const width = Math.max(...cards.map((card) => stateOf(card).word.length));
  const rows = cards.map((card): Row => {
    const { word } = stateOf(card), verb = nextStep(card)?.verb;
    const notes = [card.occurrences > 1 && seenPhrase(card), hidingOf(card), verb && `next: ${verb}`].filter(Boolean);
    const operation = card.operation ? `, in ${card.operation}` : "";
    const text = `${word.padEnd(width)}  ${card.title}${operation}${notes.length ? ` (${notes.join("; ")})` : ""}`;
    return [card.id, literal(text, card.promotable ? "green" : undefined)];
  });
  const rest = hidden ? `and ${hidden} muted or snoozed, which --all shows` : "";
  const steps = cards.flatMap((card) => nextStep(card) ?? []);
  const next = ["apply", "investigate"].flatMap((wanted) => steps.find(({ verb }) => verb === wanted) ?? [])[0];
  return renderRows([count(cards.length, "card"), "bold", rest], [...rows, ["more", "sideeye shadow show ID"], [
    "next",
    next && literal(next.command),
  ]], look);
}

export function renderCard(card: CardDetail, look: Look): string {
  const { word, tone, meaning } = stateOf(card), { receipt, patch, comment } = card;
  const command = nextStep(card)?.command;
  return renderRows([word, STYLES[tone], `${card.id}  ${card.title}`], [
    ["state", meaning, card.state === "verified" && (card.obstacle ?? undefined), hidingOf(card)],
    ["severity", `${card.severity}, with ${card.confidence} confidence`],
    ["detector", `${card.detector}: ${card.why}`],
    ["define", card.define && literal(card.define)],
    ["operation", card.operation && literal(card.operation)],
    ["fault", faultsPhrase(card) || undefined],
    ["seen", seenPhrase(card)],
    ["revisions", card.revisions.map(shortCommit).join(", ")],
    ["redacted", card.redacted.join(", ") || "nothing"],
    ["attached", ...card.attachments.map(attachmentLine)],
    ["comment", ...comment ? [`${COMMENT_LABEL}:`, ...comment.trimEnd().split("\n").map((line) => `| ${line}`)] : []],
    ["history", ...historyLines(card.history)],
    ...receipt ? [...receiptRows(receipt), ...timelineRows(receipt)] : [],
    ["patch", ...patch ? [{ text: patchPhrase(card), style: "bold" } as const, ...patchLines(patch)] : []],
    ["still open", ...siblingLines(card)],
    ["publish", card.promotable && literal(`sideeye shadow promote ${card.id} --as branch`)],
    ["next", command && literal(command)],
  ], look);
}

function attachmentLine({ type, bytes, path }: CardDetail["attachments"][number]): Line {
  return literal(`${path} (${type}, ${count(bytes, "byte")}${type === "text/plain" ? "" : ", not redacted"})`);
}

function receiptRows(receipt: Receipt): Row[] {
  const { outcome, reason, checks } = receipt, width = Math.max(...checks.map(({ name }) => name.length));
  return [
    ["receipt", { text: `${outcome}: ${reason}`, style: outcome === "verified" ? "bold" : "red" }],
    [
      "checks",
      ...checks.map(({ name, result, detail }) =>
        literal(`${result.padEnd(7)}  ${name.padEnd(width)}  ${detail}`.trimEnd(), CHECK_STYLES[result])
      ),
    ],
    ...receiptFacts(receipt).map(([name, lines]): Row => [name, ...lines]),
  ];
}

function historyLines(history: CardDetail["history"]): (string | false)[] {
  const earlier = history.length - MOST_HISTORY;
  return [
    earlier > 0 && `${count(earlier, "earlier event")} in --json`,
    ...history.slice(-MOST_HISTORY).map((event) => {
      const note = historyNote(event) && `. ${historyNote(event)}`;
      return `${event.time.slice(0, 16).replace("T", " ")}Z  ${historyPhrase(event)}${note}`;
    }),
  ];
}

function timelineRows(receipt: Receipt): Row[] {
  const { timelines } = receipt, before = callLines(timelines.before, undefined), index = failingIndex(timelines);
  if (index !== undefined) before.splice(index, 0, literal(`>> ${failingPhrase(receipt)}`, "red"));
  return [["before", ...before], ["after", ...callLines(timelines.after, undefined)]];
}

function patchLines(patch: string): Line[] {
  return patch.replace(/\n$/, "").split("\n").map((line) =>
    literal(line.replaceAll("\t", "    "), line[0] === "+" ? "green" : line[0] === "-" ? "red" : undefined)
  );
}
