// What one run did to each path, as far as the rules need to know.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { callBefore, type Journal } from "../../journal/journal.ts";
import { below } from "../../support/paths.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { databaseOfSidecar, isDatabase, isLiveSidecar } from "./sqlite_files.ts";

export interface Changes {
  /** Every path that the run changed at some point. A database counts where its journal does. */
  touched: Set<Bytes>;
  /** Those whose mode, owner or time it changed. */
  restamped: Set<Bytes>;
  /** The first point at which each held something that the run had put there. */
  firstFilled: Map<Bytes, number>;
  /** Those that were empty, and that the run only appended to. */
  appended: Set<Bytes>;
  databases: Set<Bytes>;
}

export function* changesOf(journal: Journal): Interruptible<Changes> {
  const { start, final, root } = journal, cursor = new WorldCursor(journal), cut = new Set<Bytes>();
  const touched = new Set<Bytes>(), restamped = new Set<Bytes>(), firstFilled = new Map<Bytes, number>();
  const databases = new Set<Bytes>();
  for (let change; (change = cursor.advance());) {
    const { point, world } = cursor, call = callBefore(journal, point);
    if (call?.truncates) cut.add(below(root, call.path));
    for (const path of change.restamped) restamped.add(path);
    for (const path of change.paths) {
      touched.add(path);
      const database = databaseOfSidecar(path);
      if (firstFilled.has(path) && (database === undefined || databases.has(database))) continue;
      const inode = world.lookup(path);
      if ((inode?.content.size || inode?.target) && !firstFilled.has(path)) firstFilled.set(path, point);
      // An encrypted database has no header, but its journal has.
      if (database !== undefined && inode && isLiveSidecar(inode.content)) databases.add(database);
    }
    if (point % 256 === 0) yield;
  }
  const appended = new Set<Bytes>();
  for (const path of touched) {
    const main = databaseOfSidecar(path) ?? path, [before, after] = [start.lookup(main), final.lookup(main)];
    if ([before, after].some((inode) => inode && isDatabase(inode.content))) databases.add(main);
    if (main !== path || cut.has(path)) continue;
    if (before?.kind === "file" && !before.content.size && before.id === after?.id) appended.add(path);
  }
  for (const path of databases) if (start.lookup(path) || final.lookup(path)) touched.add(path);
  return { touched, restamped, firstFilled, appended, databases };
}
