// A finding that a person hands in.
import { loadCase } from "../../report/cases/load.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { dirname } from "../../support/paths.ts";
import { causeOf, Refusal } from "../../support/refusal.ts";
import { revisionOf } from "../git/git.ts";
import { revisionFor } from "./observer.ts";
import { portableCase } from "./case.ts";
import { failDraft } from "./fail_draft.ts";
import { faultOf } from "./failures.ts";
import { namesOf } from "./findings.ts";
import { fingerprintOf } from "./fingerprints.ts";
import { keepWithinBytes } from "./history.ts";
import { subjectOf } from "./subject.ts";
import { imageTypeOf } from "../store/attachments.ts";
import type { Draft, Store } from "../store/store.ts";

export interface Capture {
  note?: string;
  casePath?: string;
  attachmentPath?: string;
}

const LARGEST_TEXT_KIB = 64, LARGEST_IMAGE_MIB = 8;
const LONGEST_TITLE = 80;

/** Returns the fingerprint. */
export async function captureFinding(store: Store, { note = "", casePath, attachmentPath }: Capture): Promise<string> {
  // Both files are read before either is stored, so that a refusal leaves nothing.
  const content = attachmentPath === undefined ? undefined : readAttachment(store, attachmentPath);
  const loaded = casePath === undefined ? undefined : loadCase(casePath, undefined);
  store.create();
  const ofCase = loaded && await draftOfCase(store, loaded);
  const attachment = typeof content === "string"
    ? await store.putText(content, ofCase?.env)
    : content && await store.putImage(content);
  const draft = ofCase ?? await draftOfNote(store, note, attachment?.hash);
  const event = await store.append({
    ...draft,
    note,
    blobs: attachment ? { ...draft.blobs, attachment: attachment.hash } : draft.blobs,
    redacted: [...draft.redacted ?? [], ...attachment?.redacted ?? []],
  });
  await keepWithinBytes(store);
  return event.fingerprint!;
}

async function draftOfCase(store: Store, { path, saved }: ReturnType<typeof loadCase>): Promise<Draft> {
  const { top } = store.repository;
  const define = restoreDefine(saved.define, dirname(path));
  const subject = await subjectOf(define, top, saved.power_loss, [faultOf(saved)]);
  const revision = await revisionFor(store.repository, define);
  const { finding, ...draft } = await failDraft(store, saved.exhibit, subject, { top, names: namesOf(define, top) });
  const { hash, redacted } = await store.putJson(portableCase(saved, define, top), define.env);
  return {
    ...revision,
    ...draft,
    // Nothing says which revision the case was saved at.
    finding: { ...finding, why: `${finding.why} Its case was captured by hand.`, confidence: "medium" },
    blobs: { case: hash },
    env: define.env,
    redacted,
  };
}

async function draftOfNote(store: Store, note: string, attachment: string | undefined): Promise<Draft> {
  // Before it is cut, since no rule knows half a secret.
  const text = await store.redacted(note.trim()), line = [...text.split("\n")[0]];
  const title = line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE - 1).join("")}…` : line.join("");
  return {
    ...await revisionOf(store.repository),
    kind: "finding",
    outcome: "captured",
    fingerprint: await fingerprintOf("manual", text || attachment),
    finding: {
      detector: "manual",
      title: title || "A file that was captured by hand",
      why: "It was captured by hand.",
      severity: "medium",
      confidence: "low",
    },
  };
}

/** Text, or the bytes of an image. */
function readAttachment({ settings }: Store, path: string): string | Uint8Array<ArrayBuffer> {
  const usual = `Attach UTF-8 text of at most ${LARGEST_TEXT_KIB} KiB, ` +
    `or a PNG, JPEG, GIF or WebP image of at most ${LARGEST_IMAGE_MIB} MiB.`;
  const refusal = (fault: string, nextStep = usual): Refusal =>
    new Refusal("define_invalid", `The attachment "${path}" ${fault}`, nextStep);
  try {
    const { isFile, size } = Deno.statSync(path);
    if (!isFile) throw refusal("is not a regular file");
    if (size > LARGEST_IMAGE_MIB * 2 ** 20) throw refusal("is too large");
    // Retention would throw out every other card to make room, and then this one.
    if (size >= settings["retention.bytes"]) throw refusal("is larger than retention.bytes", "Raise that setting.");
    const bytes = Deno.readFileSync(path);
    if (imageTypeOf(bytes)) return bytes;
    const text = new TextDecoder().decode(bytes);
    if (text.includes("\0") || text.includes("\ufffd")) throw refusal("is not text, nor an image of a known format");
    if (size > LARGEST_TEXT_KIB * 1024) throw refusal("is too large");
    return text;
  } catch (error) {
    throw error instanceof Refusal ? error : refusal(`cannot be read: ${causeOf(error)}`);
  }
}
