// The paths that a rewrite has to compare, as a tree of names.
import type { Bytes } from "../../../ffi/bytes.ts";
import { getOrMake } from "../../support/maps.ts";
import { baseName, parentOf } from "../../support/paths.ts";

/** Paths that may differ, alone or with all below them. */
export interface Suspects {
  alone: Set<Bytes>;
  subtrees: Set<Bytes>;
}

/** `true` stands for everything below. */
export type Selection = true | Map<Bytes, Selection>;

export function select({ alone, subtrees }: Suspects): Selection {
  const top: Selection = new Map();
  const reach = (path: Bytes): Selection =>
    (path ? path.split("/") : []).reduce<Selection>(
      (level, name) => level === true || getOrMake(level, name, () => new Map()),
      top,
    );
  for (const path of alone) reach(path);
  for (const path of subtrees) {
    if (!path) return true;
    const parent = reach(parentOf(path));
    if (parent !== true) parent.set(baseName(path), true);
  }
  return top;
}
