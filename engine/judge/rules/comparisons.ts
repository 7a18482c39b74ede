// Exact answers to "does this file still start with those bytes?", at a cost that follows what was written.
import type { Change } from "../../journal/cursor.ts";
import { firstDifference } from "../../journal/tree/compare.ts";
import type { Content, Range } from "../../journal/tree/content.ts";
import type { Inode, InodeId } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";

export class Comparisons {
  /** For each file and reference, the ranges not yet known to be equal. Everything else is. */
  readonly #doubts = new Map<InodeId, Map<Content, Range[]>>();

  note({ ranges }: Change): void {
    for (const { inode, from, to } of ranges) {
      for (const doubts of this.#doubts.get(inode)?.values() ?? []) {
        const last = doubts.at(-1);
        if (last && from <= last[1] && to >= last[0]) {
          doubts[doubts.length - 1] = [Math.min(from, last[0]), Math.max(to, last[1])];
        } else doubts.push([from, to]);
      }
    }
  }

  /** With `length`, only so much of the reference counts. */
  startsWith({ id, content }: Inode, reference: Content, length = reference.size): boolean {
    if (content === reference) return true;
    if (content.size < length) return false;
    const references = getOrMake(this.#doubts, id, () => new Map());
    const doubts = getOrMake(references, reference, (): Range[] => [[0, reference.size]]);
    for (let at = doubts.length - 1; at >= 0; at--) {
      const doubt = doubts[at], difference = firstDifference(content, reference, doubt[0], Math.min(doubt[1], length));
      doubt[0] = difference ?? Math.max(doubt[0], length);
      if (difference !== undefined) return false;
      if (doubt[0] >= Math.min(doubt[1], reference.size)) doubts.splice(at, 1);
    }
    return true;
  }

  /** Identity: kind, plus bytes or link target. */
  equals(inode: Inode, reference: Inode): boolean {
    if (inode.kind !== reference.kind || inode.target !== reference.target) return false;
    return inode.content.size === reference.content.size && this.startsWith(inode, reference.content);
  }
}
