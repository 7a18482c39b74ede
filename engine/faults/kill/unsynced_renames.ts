// Renames that are safe against a kill and not against a power cut, for a PASS to point at.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Journal } from "../../journal/journal.ts";
import type { InodeId } from "../../journal/tree/tree.ts";
import { below, isWithin } from "../../support/paths.ts";

/** The destinations, relative to the root, of renames whose file was not synced before or whose directory not after. */
export function unsyncedRenames({ root, steps }: Journal): Bytes[] {
  const written = new Set<InodeId>(), ofUnsyncedFiles = new Set<Bytes>();
  const inUnsyncedDirectory = new Map<Bytes, InodeId>(), unsyncedDirectories = new Set<InodeId>();
  for (const step of steps) {
    if (step.kind === "store" || step.kind === "unseen stores") {
      for (const effect of step.effects) if (effect.type === "write") written.add(effect.inode);
    }
    if (step.kind === "flush" && (step.reach === "everything" || step.reach === "device")) {
      [written, inUnsyncedDirectory].forEach((pending) => pending.clear());
    }
    if (step.kind === "flush" && step.reach === "mapping") written.delete(step.inode!);
    if (step.kind !== "call") continue;
    const { op, to, effects, sync, unsynced } = step;
    for (const { inode } of unsynced ?? []) written.add(inode);
    const destination = op === "rename" && isWithin(to!, root) ? below(root, to!) : undefined;
    for (const effect of effects) {
      if (effect.type === "write" && !sync) written.add(effect.inode);
      if (effect.type !== "name" || effect.inode === undefined || destination === undefined) continue;
      if (written.has(effect.inode)) ofUnsyncedFiles.add(destination);
      inUnsyncedDirectory.set(destination, effect.slot.directory);
      unsyncedDirectories.add(effect.slot.directory);
      break;
    }
    if (op === "fsync" && sync) written.delete(sync.inode);
    if (op === "fsync" && sync && unsyncedDirectories.delete(sync.inode)) {
      for (const [path, directory] of inUnsyncedDirectory) {
        if (directory === sync.inode) inUnsyncedDirectory.delete(path);
      }
    }
  }
  return [...new Set([...ofUnsyncedFiles, ...inUnsyncedDirectory.keys()])];
}
