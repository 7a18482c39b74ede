/// <reference lib="dom" />
// Notes that are being written. An event has one draft, stored at every keystroke, and every tab shows that one.
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Draft, DRAFT_PREFIX, parseDraft } from "../../../../engine/session/notes.ts";
import { readStored, storedKeys, watchStored, writeStored } from "./storage.ts";

export interface Drafts {
  /** By the key of the note that each is to become. */
  all: Map<string, Draft>;
  /** Undefined drops it. */
  set(key: string, draft: Draft | undefined): void;
  isStored(key: string): boolean;
}

/** Those that the storage refused. They are outside any component, so that they outlive a look at another session. */
const unstored = new Map<string, Draft>();

globalThis.addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

/** `isOn` says that the user has opted in, and that the storage can be read. */
export function useDrafts(isOn: boolean): Drafts {
  const [changes, setChanges] = useState(0), reload = (): void => setChanges((count) => count + 1);
  const all = useMemo(() => isOn ? readDrafts() : new Map<string, Draft>(), [isOn, changes]);
  useEffect(() => watchStored(DRAFT_PREFIX, reload), []);
  function set(key: string, draft: Draft | undefined): void {
    unstored.delete(key);
    try {
      writeStored(DRAFT_PREFIX + key, draft ? JSON.stringify(draft) : null);
    } catch {
      if (draft) unstored.set(key, draft);
    }
    reload();
  }
  return { all, set, isStored: (key) => !unstored.has(key) };
}

function readDrafts(): Map<string, Draft> {
  const stored = storedKeys(DRAFT_PREFIX).flatMap((key): [string, Draft][] => {
    const draft = parseDraft(readStored(key) ?? "");
    return draft ? [[key.slice(DRAFT_PREFIX.length), draft]] : [];
  });
  return new Map([...stored, ...unstored]);
}
