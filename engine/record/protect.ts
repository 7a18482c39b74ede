import type { Bytes } from "../../ffi/bytes.ts";
import { isWithin } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { quoted } from "../support/words.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Request } from "./request.ts";
import type { Scope } from "./scope.ts";

/** Ends the run at the entry of any call that could change something in `directories` but outside the scope. */
export function protecting(scope: Scope, directories: readonly Bytes[]): Scope {
  if (!directories.length) return scope;
  return {
    ...scope,
    find(place, request) {
      const membership = scope.find(place, request);
      if (membership.slot || membership.inode !== undefined || isHarmless(place, request)) return membership;
      const path = absolutePathOf(place), movesIt = request.action === "rename";
      const directory = directories.find((top) => isWithin(path, top) || (movesIt && isWithin(top, path)));
      if (directory === undefined) return membership;
      const call = `${request.function} of ${quoted(path)}`;
      throw new Refusal(
        "recording_run_failed",
        `The operation was stopped before its ${call}, since ${quoted(directory)} is protected`,
        "Point the program at $SIDEEYE_STATE_DIR instead. If it may change that path, take it out of protect.",
      );
    },
  };
}

function isHarmless({ status, rest }: Place, { action }: Request): boolean {
  if (rest !== undefined || action === "fsync") return true;
  return status ? action === "mkdir" : action === "unlink" || action === "rmdir";
}
