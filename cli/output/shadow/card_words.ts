// What the terminal and the page both say of a card. It runs in the browser too, and nothing here is escaped.
import type { CardState } from "../../../engine/shadow/store/cards.ts";
import type { CardDetail, CardSummary } from "../../../engine/shadow/inbox.ts";
import { covers, flagsOf, isCrash, nameOf } from "../../../engine/shadow/store/fault_model.ts";
import type { Receipt } from "../../../engine/shadow/store/receipt.ts";
import type { Settings } from "../../../engine/shadow/store/settings.ts";
import { amount, duration, number } from "../../support/words.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "unsure";

const STATES: Record<CardState, [Tone, meaning: string]> = {
  "observed": ["warn", "Seen, and not yet reproduced in a sandbox"],
  "inferred": ["unsure", "A model's suspicion. Nothing has shown it to be so"],
  "reproduced": ["bad", "It fails again in a sandbox, and has no proven repair"],
  "patched": ["warn", "A patch was made, and it is not verified"],
  "verified": ["good", "The patch passed every check that was run, on a fresh copy"],
  "promoted": ["busy", "Published. It is resolved only once a later revision passes"],
  "pushed-not-observed": ["busy", "The patch is in, and no exploration has passed since"],
  "resolved": ["good", "An exploration passed at a later revision"],
  "recurring": ["bad", "It was found again after its fix"],
  "invalidated": ["unsure", "What it was judged by has changed, so its evidence no longer holds"],
  "inconclusive": ["unsure", "The last attempt proved nothing either way"],
};

export const COMMENT_LABEL = "A model's comment, which is no evidence";

export const shortCommit = (commit: string): string => commit.slice(0, 10);

/** A proof that no longer holds must not look like one that does. */
export function stateOf({ state, promotable }: CardSummary): { word: string; tone: Tone; meaning: string } {
  if (state === "verified" && !promotable) {
    return { word: "not promotable", tone: "warn", meaning: "A patch was verified, but that no longer holds" };
  }
  const [tone, meaning] = STATES[state];
  return { word: state, tone, meaning };
}

/** Undefined where nothing is left to do. */
export function nextStep(card: CardDetail): { verb: string; command: string } | undefined {
  const { id, state, promotable, repairable, detector, history } = card;
  const step = (verb: string, ...rest: string[]) => ({ verb, command: ["sideeye shadow", verb, ...rest].join(" ") });
  const explore = { verb: "explore", command: exploreCommand(card) };
  // What has come of the card since it was last found at a commit, or given a patch.
  const last = history.findLast(({ kind, dirty }) =>
    ["application", "repair"].includes(kind) || (kind === "finding" && !dirty)
  );
  if (state === "resolved") return undefined;
  if (state === "verified" && last?.kind === "application") {
    return promotable ? { verb: "commit", command: "git commit" } : explore;
  }
  if (promotable) return step("apply", id);
  if (state === "promoted") return step("sweep");
  // A FAIL from a dirty tree, or one that a copy does not show, has to be found again.
  const isUnseen = last?.outcome === "not-reproduced" || (detector === "fail" && !repairable);
  if (state === "pushed-not-observed" || state === "invalidated" || isUnseen) return explore;
  return repairable ? step("investigate", id) : step("snooze", id);
}

/** What explores a card's define under its fault, from the top of the repository. */
export function exploreCommand({ define, operation, repairable, models }: CardDetail): string {
  // With no config, only the card's case spells the define out.
  if (operation && !define && repairable) return "sideeye shadow sweep";
  const quoted = define && /[^\w./-]/.test(define) ? `'${define.replaceAll("'", "'\\''")}'` : define;
  const config = quoted && quoted !== "sideeye.toml" ? ["--config", quoted] : [];
  return ["sideeye explore", ...config, ...models.flatMap(flagsOf)].join(" ");
}

/** The models that a patch passed. */
export function provedNames({ fault = "kill", faults }: Receipt): string[] {
  return faults?.filter(({ after }) => after === "PASS").map(nameOf) ?? [fault];
}

/** So that a patch for one fault is not taken for a fix of the others. */
export function siblingLines({ siblings, receipt }: CardDetail): string[] {
  const passed = receipt?.faults?.filter(({ after }) => after === "PASS") ?? [];
  return siblings.filter(({ model }) => !passed.some((tried) => covers(tried, model)))
    .map(({ id, model }) => `${id} fails under ${nameOf(model)}, and this patch is not proved against that`);
}

export function changeLines({ patch }: Receipt): string[] {
  return patch?.files.map(({ path, added, removed }) => `${path} +${added} -${removed}`) ?? [];
}

export function hidingOf({ muted, snoozed_until: until }: CardSummary): string | undefined {
  if (muted) return "muted";
  return until && Date.parse(until) > Date.now() ? `snoozed until ${until.slice(0, 10)}` : undefined;
}

/** Empty for a card that no exploration made. */
export function faultsPhrase({ models }: CardDetail): string {
  return models.map(nameOf).join(", ");
}

export function seenPhrase({ occurrences, revisions }: CardSummary): string {
  if (occurrences === 1) return "once";
  return amount(occurrences, "time") + (revisions.length > 1 ? `, at ${amount(revisions.length, "revision")}` : "");
}

export function emptyReason(mode: Settings["mode"], hidden: number): string {
  if (hidden) return `${amount(hidden, "card is", "cards are")} muted or snoozed.`;
  return mode === "off"
    ? 'The mode is off, so nothing is recorded. "sideeye shadow mode observe" starts.'
    : "Nothing has been found. An exploration that fails in this repository makes a card.";
}

export function patchPhrase({ promotable, state, receipt, obstacle }: CardDetail): string {
  if (receipt?.outcome !== "verified") return "Not verified";
  const base = shortCommit(receipt.revisions.base);
  if (promotable) return `Verified at ${base}, under ${provedNames(receipt).join(", ")}`;
  return state === "verified" ? `Not promotable. ${obstacle}` : `Was verified at ${base}. The card is now ${state}`;
}

export function historyPhrase({ kind, outcome, commit, dirty }: CardDetail["history"][number]): string {
  return `${kind}: ${outcome}${commit ? `, at ${shortCommit(commit)}` : ""}${dirty ? " with uncommitted changes" : ""}`;
}

/** A model's words appear once, under their label. */
export function historyNote({ kind, note }: CardDetail["history"][number]): string {
  return kind === "analysis" ? "" : note;
}

/** All of a receipt but its outcome, checks and timelines. A fact with no lines is left out. */
export function receiptFacts(receipt: Receipt): [name: string, lines: string[]][] {
  const { revisions: { base, patched_tree: tree }, patch, sandbox, agent, clean_up: cleanUp } = receipt;
  const { tokens } = agent ?? {}, { earlier_patch: earlier } = receipt;
  const facts: [string, string[]][] = [
    ["revision", [shortCommit(base) + (tree ? `; with the patch, tree ${shortCommit(tree)}` : "")]],
    ["faults", receipt.faults?.map(triedPhrase) ?? []],
    ["not tried", receipt.not_tried?.map((model) => `${nameOf(model)}. ${model.why}`) ?? []],
    [
      "earlier",
      earlier
        ? [
          `The patch from ${shortCommit(earlier.base)} was tried first${
            earlier.fault ? `. ${earlier.fault}` : ", and no agent was called"
          }`,
        ]
        : [],
    ],
    ["changes", changeLines(receipt)],
    ["left out", patch?.left_out ?? []],
    ["patch hash", patch ? [patch.sha256] : []],
    ["sandbox", [sandbox.kind === "gvisor" ? "gVisor" : "bubblewrap, which shares the host's kernel"]],
    ["proof", sandbox.proofs.length ? sandbox.proofs.map(({ step, proof }) => `${step}: ${proof}`) : ["none"]],
    ["mounts", sandbox.mounts.length ? sandbox.mounts.map((path) => `${path} (read-only)`) : ["none"]],
    ["repairer", [`${sandbox.network ? "had the" : "no"} network; variables: ${sandbox.env.join(", ") || "none"}`]],
    ["time", [duration(Math.round(receipt.seconds * 1000))]],
    ["tokens", [tokens ? `${number(tokens.input)} in, ${number(tokens.output)} out` : "not known"]],
    ["agent's log", [agent ? agentPhrase(agent) : "none was left"]],
    ["clean-up", [`${cleanUp.is_clean ? "clean" : "FAILED"}${cleanUp.detail && `: ${cleanUp.detail}`}`]],
  ];
  return facts.filter(([, lines]) => lines.length);
}

function triedPhrase(tried: NonNullable<Receipt["faults"]>[number]): string {
  const { before, reason, after = "not tried" } = tried;
  return `${nameOf(tried)}: ${before}${reason ? ` (${reason})` : ""}; with the patch, ${after}`;
}

function agentPhrase({ platform, calls, pending_failures, unchecked_edits }: NonNullable<Receipt["agent"]>): string {
  const counts = [
    amount(calls, "call"),
    amount(pending_failures, "pending failure"),
    amount(unchecked_edits, "unchecked edit"),
  ];
  return `${platform}: ${counts.join(", ")}`;
}

/** Crash point N comes before call N, and the last one after every call. */
export function failingIndex({ before, failing_point: point }: Receipt["timelines"]): number | undefined {
  return point === undefined ? undefined : before.filter(({ number }) => number < point).length;
}

export function failingPhrase({ fault = "kill", timelines: { failing_point: point } }: Receipt): string {
  return isCrash({ fault }) ? `a crash here fails (crash point ${point})` : `${fault} here fails (point ${point})`;
}
