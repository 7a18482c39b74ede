// A script may rightly replace one file twice. The version in between is neither old nor new, but it is whole.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { callBefore, type Journal } from "../../journal/journal.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { below, isWithin } from "../../support/paths.ts";

export type Version = Pick<Inode, "kind" | "content" | "target"> & { point: number };

/** For each path, the complete versions that arrived there by rename. */
export function wholeVersionsIn(journal: Journal): Map<Bytes, Version[]> {
  const versions = new Map<Bytes, Version[]>(), cursor = new WorldCursor(journal);
  /** The paths that nobody has opened since their version arrived. */
  const fresh = new Set<Bytes>();
  while (cursor.advance()) {
    const { point, world } = cursor, call = callBefore(journal, point);
    if (!call || call.failed) continue;
    const path = below(journal.root, call.to ?? call.path);
    // Whoever goes on writing through a descriptor from before the rename had not finished.
    if (fresh.has(path) && (call.op === "write" || call.op === "truncate")) versions.get(path)!.pop();
    if (call.op !== "fsync") fresh.delete(path);
    const arrival = call.op === "rename" && isWithin(call.to!, journal.root) ? world.lookup(path) : undefined;
    // An empty file is a placeholder, not a version.
    if (arrival && arrival.kind !== "directory" && (arrival.content.size || arrival.kind !== "file")) {
      fresh.add(path);
      getOrMake(versions, path, () => []).push({ ...arrival, content: arrival.content.clone(), point });
    }
  }
  return versions;
}
