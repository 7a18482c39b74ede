/// <reference lib="dom" />
// The notes on the open transcript's events. Only this file touches the browser's storage.
import { useEffect, useState } from "preact/hooks";
import { type Note, type NoteStatus, parseNote } from "../../../../engine/session/notes.ts";
import { type Answer, ask, messageOf } from "../../client/api.ts";
import { useView, type View } from "./view.ts";

export interface Stored {
  /** Undefined where what the key holds is no note. */
  note?: Note;
  isFresh: boolean;
}

/** Another object whenever the events or the notes change. */
export interface Notebook {
  revision: string;
  /** By event. */
  keys: string[];
  stored: Map<string, Stored>;
  /** Leaves out the keys of no event. */
  fingerprints(keys: string[]): Promise<Map<string, string>>;
  reload(): void;
}

export function useNotebook(isOn: boolean): Answer<Notebook> {
  const view = useView(), [answer, setAnswer] = useState<Answer<Notebook>>({}), [changes, setChanges] = useState(0);
  useEffect(() => {
    if (!isOn) return setAnswer({});
    const stop = new AbortController(), reload = (): void => setChanges((count) => count + 1);
    globalThis.addEventListener("storage", reload, { signal: stop.signal });
    load(view, reload).then((value) => ({ value }), (error) => ({ error: messageOf(error) }))
      .then((next) => stop.signal.aborted || setAnswer(next));
    return () => stop.abort();
  }, [view, isOn, changes]);
  return isOn ? answer : {};
}

export function statusOf({ stored }: Notebook, key: string): NoteStatus | "unreviewed" {
  const { note, isFresh } = stored.get(key) ?? {};
  return note && isFresh ? note.status : "unreviewed";
}

export function readStored(key: string): string | null {
  return withStorage("read", () => localStorage.getItem(key));
}

/** Undefined removes it. */
export function writeStored(key: string, note: Note | undefined): void {
  withStorage("written", () => note ? localStorage.setItem(key, JSON.stringify(note)) : localStorage.removeItem(key));
}

function withStorage<T>(done: string, use: () => T): T {
  try {
    return use();
  } catch (error) {
    throw new Error(`The browser's storage could not be ${done}: ${messageOf(error)}`);
  }
}

async function load({ at, revision }: View, reload: () => void): Promise<Notebook> {
  const keys = await ask<string[]>(at("keys")), indexes = new Map(keys.map((key, index) => [key, index]));
  async function fingerprints(wanted: string[]): Promise<Map<string, string>> {
    const known = wanted.filter((key) => indexes.has(key));
    const values = await ask<string[]>(at("fingerprints"), known.map((key) => indexes.get(key)));
    return new Map(known.map((key, index) => [key, values[index]]));
  }
  const notes = new Map(keys.flatMap((key) => {
    const text = readStored(key);
    return text === null ? [] : [[key, parseNote(text)]];
  }));
  const current = await fingerprints([...notes.keys()]), stored = new Map<string, Stored>();
  for (const [key, note] of notes) stored.set(key, { note, isFresh: note?.fingerprint === current.get(key) });
  return { revision, keys, stored, fingerprints, reload };
}
