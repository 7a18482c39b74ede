// The files that a call inside the state names, and the path by which each is reported.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Tree } from "../journal/tree/tree.ts";
import { join } from "../support/paths.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Action, Request } from "./request.ts";
import type { Membership } from "./scope.ts";

/** One of the files that a call names. */
export interface Operand extends Membership {
  place: Place;
  /** Absolute. */
  path: Bytes;
}

const ON_NAMES: ReadonlySet<Action> = new Set(["rename", "link", "unlink", "rmdir", "mkdir", "symlink", "mknod"]);

/** Whether the call concerns the name at `place`, and not the file behind it, which may have names elsewhere. */
export function isAboutName({ action }: Request, place: Place): boolean {
  return ON_NAMES.has(action) && place.parent !== undefined;
}

export function operandOf(tree: Tree, root: Bytes, request: Request, place: Place, membership: Membership): Operand {
  const { slot, inode } = membership, at = (path: Bytes): Operand => ({ slot, inode, place, path });
  if (slot?.name) return at(join(join(root, tree.pathOfSlot(slot)!), place.rest ?? ""));
  if (inode === undefined || isAboutName(request, place)) return at(absolutePathOf(place));
  const { slots } = tree.get(inode);
  if (slots.length === 1) return at(join(root, tree.pathOfSlot(slots[0])!));
  const paths = tree.pathsOf(inode).map((path) => join(root, path)), opened = absolutePathOf(place);
  return at(paths.includes(opened) ? opened : paths[0]);
}
