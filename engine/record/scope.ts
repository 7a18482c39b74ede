// Which names and files a recording is about.
import type { Bytes } from "../../ffi/bytes.ts";
import { type InodeId, ROOT_SLOT, type Slot } from "../journal/tree/tree.ts";
import { isWithin } from "../support/paths.ts";
import type { Mirror } from "./mirror.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Request } from "./request.ts";

/** A place, as the mirror knows it. Both are undefined outside the scope. */
export interface Membership {
  slot?: Slot;
  inode?: InodeId;
}

export interface Scope {
  /** The absolute path of the tree's root. */
  readonly root: Bytes;
  /** Where Sideeye reaches that. */
  readonly storage: Bytes;
  find(place: Place, request: Request): Membership;
}

/** One directory, which the mirror holds whole. Membership goes by inode, so no spelling of a path escapes it. */
export function directoryScope({ root, storage }: Pick<Scope, "root" | "storage">, mirror: Mirror): Scope {
  const namesOnTheWay = new Set(root.split("/"));
  const canMoveRoot = (place: Place, request: Request): boolean => {
    if (!place.parent || place.rest !== undefined || !namesOnTheWay.has(place.name)) return false;
    const path = absolutePathOf(place);
    return path === root || (isWithin(root, path) && (request.action === "rename" || !place.status));
  };
  return {
    root,
    storage,
    find(place, request) {
      const directory = place.parent && mirror.known.get(place.parent.identity);
      const inode = place.status && mirror.known.get(place.status.identity);
      if (directory !== undefined) return { slot: { directory, name: place.name }, inode };
      return { slot: canMoveRoot(place, request) ? ROOT_SLOT : undefined, inode };
    },
  };
}
