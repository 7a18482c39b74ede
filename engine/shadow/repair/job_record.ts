// The note of a running job, from which any later command can end it.
import { fromText } from "../../../ffi/bytes.ts";
import { Tree } from "../../journal/tree/tree.ts";
import { writeTree } from "../../state/disk/write_tree.ts";
import { orAbsent, parseJson } from "../../support/fallible.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { z } from "../../support/zod.ts";
import { cleanUpFinding } from "../observer/findings.ts";
import { fingerprintOf } from "../observer/fingerprints.ts";
import { destroySandboxes } from "../sandbox/destroy.ts";
import { removeDurably } from "../store/durable_file.ts";
import type { Receipt } from "../store/receipt.ts";
import type { Store } from "../store/store.ts";

const FILE = "job.json", CANCEL_FILE = "cancel";

const recordSchema = z.object({
  fingerprint: z.string(),
  commit: z.union([z.string(), z.literal(null)]),
  account: z.enum(["repair", "analysis"]),
  /** It is removed, so no other name will do. */
  directory: z.string().check(z.regex(/^\/.*\/shadow-[0-9a-f]{16}$/s)),
  started: z.number(),
});

export type JobRecord = z.infer<typeof recordSchema>;

export type CleanUp = Receipt["clean_up"];

export function recordPath({ repository }: Store): string {
  return `${repository.storeDirectory}/${FILE}`;
}

/** It names the last job that was asked to stop. In the job's own directory, it could get in the way of the removal. */
function cancelPath({ repository }: Store): string {
  return `${repository.storeDirectory}/${CANCEL_FILE}`;
}

export function askToStop(store: Store, record: JobRecord): void {
  if (!isCancelled(store, record)) orAbsent(() => Deno.writeTextFileSync(cancelPath(store), record.directory));
}

export function isCancelled(store: Store, { directory }: JobRecord): boolean {
  return orAbsent(() => Deno.readTextFileSync(cancelPath(store))) === directory;
}

export function controlOf({ directory }: JobRecord): string {
  return `${directory}/control`;
}

export function readRecord(store: Store): JobRecord | undefined {
  const text = orAbsent(() => Deno.readTextFileSync(recordPath(store)));
  if (text === undefined) return undefined;
  const record = recordSchema.safeParse(parseJson(text)).data;
  if (record) return record;
  throw new Refusal("environment", `"${recordPath(store)}" is damaged`, "If no repair is running, remove that file.");
}

/** Ends its sandboxes and removes its directory. Needs the native helper. */
export async function cleanUpAfter(record: JobRecord): Promise<CleanUp> {
  const leftovers = lstatIfPresent(controlOf(record)) ? await destroySandboxes(controlOf(record)) : [];
  try {
    // This follows no symlink, and gets into directories that the repairer closed.
    writeTree(fromText(record.directory), new Tree());
  } catch (error) {
    leftovers.push(`"${record.directory}" (${messageOf(error)})`);
  }
  const detail = leftovers.length ? `Left behind: ${leftovers.join("; ")}` : "No sandbox and no copy is left.";
  return { is_clean: !leftovers.length, detail };
}

export function describeOrphan({ account }: JobRecord, { detail }: CleanUp): string {
  return `A killed ${account} had left a job behind. ${detail}`;
}

/** Records what it cost. Its note goes last, which tells a command that waits for the job that it will write no more. */
export async function endJob(store: Store, record: JobRecord, cleanUp: CleanUp, ended: number): Promise<void> {
  const { fingerprint, commit, account, started } = record;
  const revision = { commit, dirty: false }, duration_ms = Math.max(0, ended - started);
  await store.append({ kind: "spend", outcome: account, fingerprint, duration_ms, ...revision });
  if (!cleanUp.is_clean) {
    const finding = cleanUpFinding(cleanUp.detail), fingerprint = await fingerprintOf(finding.detector);
    await store.append({ kind: "finding", outcome: "failed-clean-up", fingerprint, finding, ...revision });
  }
  removeRecord(store);
}

export function removeRecord({ repository }: Store): void {
  removeDurably(repository.storeDirectory, [FILE]);
}
