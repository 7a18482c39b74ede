// Whether "Review notes" is ticked. It is remembered, since saved notes would otherwise look lost at the next visit.
import { useState } from "preact/hooks";
import { orUndefined } from "../../../../engine/support/fallible.ts";
import { readStored, writeStored } from "./storage.ts";

const KEY = "sideeye.notes-on";

/** A storage that fails is reported where a note needs it, and not to a reader who takes none. */
export function useOptIn(): [isOn: boolean, setOn: (isOn: boolean) => void] {
  const [isOn, setOn] = useState(() => orUndefined(() => readStored(KEY) !== null) ?? false);
  return [isOn, (next) => {
    setOn(next);
    orUndefined(() => writeStored(KEY, next ? "1" : null));
  }];
}
