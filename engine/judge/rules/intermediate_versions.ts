// A script may rightly replace one file twice. The version in between is neither old nor new, but it is whole.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { callBefore, type Journal } from "../../journal/journal.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { InodeId, Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import { below, isWithin } from "../../support/paths.ts";
import type { Interruptible } from "../../support/time_slicer.ts";

interface Version {
  inode: InodeId;
  content: Content;
}

/** Returns a test of whether a path in a world holds a complete version that arrived there by rename. */
export function* wholeVersionsIn(journal: Journal): Interruptible<(path: Bytes, world: Tree) => boolean> {
  const versions = new Map<InodeId, Map<Bytes, Content[]>>(), cursor = new WorldCursor(journal);
  /** Those that nobody has opened since they arrived. */
  const fresh = new Map<Bytes, Version>();
  const versionsOf = (inode: InodeId, path: Bytes): Content[] =>
    getOrMake(getOrMake(versions, inode, () => new Map()), path, () => []);
  while (cursor.advance()) {
    const call = callBefore(journal, cursor.point);
    if (!call || call.failed) continue;
    const path = below(journal.root, call.to ?? call.path), version = fresh.get(path);
    // Whoever goes on writing through a descriptor from before the rename had not finished.
    if (version && (call.op === "write" || call.op === "truncate")) versionsOf(version.inode, path).pop();
    if (call.op !== "fsync") fresh.delete(path);
    const arrival = call.op === "rename" && isWithin(call.to!, journal.root) ? cursor.world.lookup(path) : undefined;
    // An empty file is a placeholder, not a version.
    if (arrival && arrival.kind !== "directory" && (arrival.content.size || arrival.kind !== "file")) {
      fresh.set(path, { inode: arrival.id, content: arrival.content.clone() });
      versionsOf(arrival.id, path).push(fresh.get(path)!.content);
    }
    if (cursor.point % 256 === 0) yield;
  }
  return (path, world) => {
    const found = world.lookup(path);
    return !!found && !!versions.get(found.id)?.get(path)?.some((content) => sameBytes(content, found.content));
  };
}
