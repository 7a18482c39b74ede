// The last step on each event that took typed text away.
import { useState } from "preact/hooks";

export interface Undo {
  /** What was done, as a sentence. */
  done: string;
  revert(): void;
}

export interface Undos {
  get(key: string): Undo | undefined;
  set(key: string, undo: Undo | undefined): void;
}

export function useUndos(): Undos {
  const [all, setAll] = useState(new Map<string, Undo | undefined>());
  return { get: (key) => all.get(key), set: (key, undo) => setAll((last) => new Map(last).set(key, undo)) };
}
