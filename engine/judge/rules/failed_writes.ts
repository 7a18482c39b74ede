// Under `run` nobody has said how the command should end, so what a failure left is not taken for the new content.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Recording } from "../../journal/journal.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import type { InodeId } from "../../journal/tree/tree.ts";
import type { Changes } from "./changes.ts";

/** The files that have no old bytes left, and whose new ones cannot be trusted, each with why, as a clause. */
export function distrustedIn({ start, final, calls, ending }: Recording, changes: Changes): Map<Bytes, string> {
  const unfinished = new Set<InodeId>(), distrusted = new Map<Bytes, string>();
  for (const { effects, leftUnwritten } of calls) {
    for (const effect of effects) if (effect.type === "write") unfinished.delete(effect.inode);
    if (leftUnwritten !== undefined) unfinished.add(leftUnwritten);
  }
  for (const path of changes.touched) {
    const before = start.lookup(path), after = final.lookup(path);
    if (after?.kind !== "file" || (before && (before.kind !== "file" || startsWith(after.content, before.content)))) {
      continue;
    }
    if (!after.content.size && ending.code !== 0) distrusted.set(path, "the command failed and left it so");
    else if (unfinished.has(after.id) && !changes.databases.has(path)) {
      distrusted.set(path, "a write to it failed or fell short, and was never made good");
    }
  }
  return distrusted;
}
