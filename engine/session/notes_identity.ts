// Which event a note is about, and what that event held. Users store both hashes, so what goes into them is fixed.
import { hashOfJson } from "../support/hashes.ts";
import type { FailureEvent } from "./model/analysis.ts";
import type { Entry, Platform, Reference } from "./model/entry.ts";
import { KEY_PREFIX } from "./notes.ts";

export interface NoteScope {
  platform: Platform;
  directory?: string;
  session: string;
  /** The name of a child's file, where it shares its parent's session id. */
  child?: string;
}

export type EntryAt = (reference: Reference) => Entry;

export async function noteKey(scope: NoteScope, event: FailureEvent, entryAt: EntryAt): Promise<string> {
  return KEY_PREFIX + await hashOfJson(identity(scope, event, entryAt));
}

export function noteFingerprint(scope: NoteScope, event: FailureEvent, entryAt: EntryAt): Promise<string> {
  const whole = (reference: Reference): unknown[] => [reference.line, ...contentOf(entryAt(reference))];
  const results = event.members.map(({ result }) => whole(result));
  const candidates = [...event.candidates()]
    .map(({ relation, state, call, result }) => [relation, state, whole(call), whole(result)]);
  return hashOfJson([identity(scope, event, entryAt), results, candidates]);
}

function identity({ platform, directory, session, child }: NoteScope, event: FailureEvent, entryAt: EntryAt): unknown {
  const { call, result } = event.members[0];
  // The call stands for the signature, whose spelling is the rules' own affair.
  const signature = call && contentOf(entryAt(call));
  return [[platform, directory, session, child, event.transcript], signature, event.turn, result.line, result.id];
}

function contentOf(entry: Entry): unknown[] {
  if (entry.kind === "call") return [entry.id, entry.tool, entry.args];
  return entry.kind === "result" ? [entry.id, entry.state, entry.exitCode, entry.text] : [entry.text];
}
