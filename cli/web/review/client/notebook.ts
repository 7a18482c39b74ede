// The notes on the open log's events, its inline children's included.
import { useEffect, useState } from "preact/hooks";
import { KEY_PREFIX, type Note, type NoteStatus, parseNote } from "../../../../engine/session/notes.ts";
import { type Answer, ask, messageOf } from "../../client/api.ts";
import type { NoteKeys } from "../protocol.ts";
import { readStored, watchStored } from "./storage.ts";
import { useView, type View } from "./view.ts";

export interface Stored {
  text: string;
  /** Undefined where what the key holds is no note. */
  note?: Note;
  isFresh: boolean;
}

/** Another object whenever the events or the notes change. */
export interface Notebook extends NoteKeys {
  revision: string;
  stored: Map<string, Stored>;
  /** Leaves out the keys of no event. */
  fingerprints(keys: string[]): Promise<Map<string, string>>;
  reload(): void;
}

export function useNotebook(isOn: boolean): Answer<Notebook> {
  const view = useView(), [answer, setAnswer] = useState<Answer<Notebook>>({}), [changes, setChanges] = useState(0);
  useEffect(() => {
    if (!isOn) return setAnswer({});
    let isCurrent = true;
    const reload = (): void => setChanges((count) => count + 1), unwatch = watchStored(KEY_PREFIX, reload);
    // After an error the last notebook stays, so that a form does not close on its writer.
    load(view, reload).then((value) => ({ value }), (error) => ({ error: messageOf(error) }))
      .then((next) => isCurrent && setAnswer(({ value }) => ({ value, ...next })));
    return () => {
      isCurrent = false;
      unwatch();
    };
  }, [view, isOn, changes]);
  return isOn ? answer : {};
}

export function statusOf({ stored }: Notebook, key: string): NoteStatus | "unreviewed" {
  const { note, isFresh } = stored.get(key) ?? {};
  return note && isFresh ? note.status : "unreviewed";
}

async function load({ at, revision }: View, reload: () => void): Promise<Notebook> {
  const answer = await ask<NoteKeys>(at("keys")), keys = [...answer.keys, ...answer.keysElsewhere];
  const indexes = new Map(keys.map((key, index) => [key, index]));
  async function fingerprints(wanted: string[]): Promise<Map<string, string>> {
    const known = wanted.filter((key) => indexes.has(key));
    const values = await ask<string[]>(at("fingerprints"), known.map((key) => indexes.get(key)));
    return new Map(known.map((key, index) => [key, values[index]]));
  }
  const texts = new Map(keys.flatMap((key) => {
    const text = readStored(key);
    return text === null ? [] : [[key, text]];
  }));
  const current = await fingerprints([...texts.keys()]), stored = new Map<string, Stored>();
  for (const [key, text] of texts) {
    const note = parseNote(text);
    stored.set(key, { text, note, isFresh: note?.fingerprint === current.get(key) });
  }
  return { ...answer, revision, stored, fingerprints, reload };
}
