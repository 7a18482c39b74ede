// Has the user's `analysis.command` comment on a card. What it says is kept as a model's words, and proves nothing.
import { caseSchema } from "../report/cases/schema.ts";
import type { Exhibit } from "../report/schema.ts";
import { jsonText } from "../support/atomic_write.ts";
import { parseJson } from "../support/fallible.ts";
import { hashOfJson } from "../support/hashes.ts";
import { z } from "../support/zod.ts";
import { fingerprintOf } from "./observer/fingerprints.ts";
import { CAPSULE, type Job, type JobOptions, withJob } from "./repair/job.ts";
import type { SandboxResult } from "./sandbox/plan.ts";
import type { Card } from "./store/cards.ts";
import type { ShadowEvent } from "./store/event.ts";
import { argvOf, variablesNamed } from "./store/settings.ts";
import type { Store } from "./store/store.ts";

const LONGEST_COMMENT = 4000, LONGEST_TITLE = 200, MOST_SUSPICIONS = 3;

const answerSchema = z.object({ comment: z.string(), suspicions: z.optional(z.array(z.string())) });

/** Finding the same thing again is no new evidence. */
async function evidenceOf(store: Store, { finding, basis }: Card): Promise<object> {
  const [saved, attachment] = await Promise.all([store.blob(basis.blobs?.case), store.blob(basis.blobs?.attachment)]);
  const failure = saved === undefined ? undefined : failureIn(caseSchema.parse(JSON.parse(saved)).exhibit);
  return { title: finding.title, detector: finding.detector, note: basis.note, failure, attachment };
}

function failureIn({ invariant, subject, observed, pattern, timeline }: Exhibit): object {
  return { invariant, subject, observed, pattern, calls: timeline.map(({ op }) => op) };
}

/** Returns false where this evidence has been commented on already, or tried. */
export async function analyse(store: Store, card: Card, options: JobOptions): Promise<boolean> {
  const { settings } = store, command = settings["analysis.command"];
  // A model's own suspicion is no evidence to comment on.
  if (!command || card.finding.detector === "analysis") return false;
  const evidence = await evidenceOf(store, card), hash = await hashOfJson(evidence);
  if (card.events.some((event) => event.evidence === hash)) return false;
  const ask = (job: Job): Promise<SandboxResult> => {
    Deno.mkdirSync(`${job.directory}/capsule`);
    Deno.writeTextFileSync(`${job.directory}/capsule/evidence.json`, jsonText(evidence));
    return job.sandbox({
      mounts: [{ host: `${job.directory}/capsule`, inside: CAPSULE }],
      argv: argvOf(command),
      cwd: CAPSULE,
      env: { ...variablesNamed(settings["analysis.env"]), SIDEEYE_CAPSULE: CAPSULE },
      network: settings["analysis.network"],
    });
  };
  await withJob(
    store,
    card,
    "analysis",
    options,
    ask,
    (result, { seconds }) => keepAnswer(store, card, hash, result, seconds),
  );
  return true;
}

async function keepAnswer(
  store: Store,
  card: Card,
  evidence: string,
  result: SandboxResult,
  seconds: number,
): Promise<void> {
  if (result.ending === "cancelled") return;
  const hasAnswered = result.ending === "exited" && result.code === 0;
  // Cutting a secret short could hide it from the rules, so they come first.
  const { comment, suspicions = [] } = hasAnswered ? await store.redacted(answerIn(result.stdout)) : { comment: "" };
  const common = { commit: card.basis.commit, dirty: card.basis.dirty };
  const parent: ShadowEvent = await store.append({
    kind: "analysis",
    outcome: hasAnswered ? "commented" : "failed",
    note: hasAnswered
      ? comment.slice(0, LONGEST_COMMENT)
      : `The command ${result.ending === "exited" ? `exited with status ${result.code}` : "timed out"}`,
    fingerprint: card.fingerprint,
    evidence,
    duration_ms: seconds * 1000,
    parent: card.basis,
    ...common,
  });
  for (const title of suspicions.slice(0, MOST_SUSPICIONS).map((text) => text.slice(0, LONGEST_TITLE))) {
    const why = `analysis.command suspected it while it looked at the card ${card.id}. Nothing has shown it.`;
    const finding = { detector: "analysis", title, why, severity: "low", confidence: "low" } as const;
    const fingerprint = await fingerprintOf("analysis", title);
    await store.append({ kind: "finding", outcome: "suspected", fingerprint, finding, parent, ...common });
  }
}

function answerIn(output: string): z.infer<typeof answerSchema> {
  return answerSchema.safeParse(parseJson(output)).data ?? { comment: output.trim() };
}
