// A state has two paths: where the commands see it, and where its bytes are. The private copy and the real directory
// are two back ends of this one interface.
import type { Bytes } from "../../ffi/bytes.ts";
import { SystemError } from "../../ffi/errno.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { messageOf, Refusal } from "../support/refusal.ts";
import type { Entry } from "./disk/read_tree.ts";
import type { Original, Writing, Written } from "./disk/write_tree.ts";
import type { InPlace } from "./in_place.ts";
import type { PrivateCopy } from "./private_copy.ts";

export const ISOLATIONS = ["private-copy", "in-place"] as const;
export type Isolation = typeof ISOLATIONS[number];

export interface BackEnd {
  readonly isolation: Isolation;
  /** Where the commands see the state. */
  readonly root: Bytes;
  /** Where Sideeye reaches its bytes. */
  readonly storage: Bytes;
  write(tree: Tree, writing?: Writing): Written;
  /** Holds on to a file itself, so that it can be linked back after its name in the state has gone. */
  pin(entry: Entry, identity: string): Original;
}

export type StateDirectory = PrivateCopy | InPlace;

/** A command is about to do what would go otherwise in a copy, or while watched. The message is a clause. */
export class NeedsRealDirectory extends Error {
  override name = "NeedsRealDirectory";

  constructor(cause: string, readonly mustRunUnwatched = false) {
    super(cause);
  }
}

/** The runs of one define would disturb each other side by side. The message is a clause. */
export class NeedsOneJob extends Error {
  override name = "NeedsOneJob";
}

/** A command is about to change a file that the commands of another define may be using. */
export class NeedsToRunAlone extends Error {
  override name = "NeedsToRunAlone";
}

export function cannotRewrite(state: string, cause: string, nextStep: string): Refusal {
  return new Refusal("state_rewrite_failed", `Cannot rewrite the state "${state}" (${cause})`, nextStep);
}

/** Whether a file call failed, in the helper or in Deno. */
export function isFileError(error: unknown): boolean {
  return error instanceof SystemError || (error instanceof Error && "code" in error);
}

export function asRewriteFailure(state: string, error: unknown): unknown {
  if (!isFileError(error)) return error;
  const refusal = cannotRewrite(state, messageOf(error), "Remove that cause, and run the same command again.");
  return Object.assign(refusal, { cause: error });
}
