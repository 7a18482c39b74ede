// The corrupted state on which a check must fail.
import type { Bytes } from "../../ffi/bytes.ts";
import { Content } from "../journal/tree/content.ts";
import { type Inode, newInodeId, type Tree } from "../journal/tree/tree.ts";
import { canRecreate } from "./disk/access.ts";

const PROBE_NAME = "sideeye-corruption-probe";
export const PROBE = Content.of(new TextEncoder().encode(`${PROBE_NAME}\n`));
export const DANGLING_TARGET = `${PROBE_NAME}-dangling`;

/** Every file holds the probe and every symlink dangles. Undefined where there is nothing to corrupt. */
export function corrupted(tree: Tree, spared: ReadonlySet<Bytes>): Tree | undefined {
  const copy = tree.fork(), done = new Set<number>();
  for (const [, found] of tree.walk()) {
    const { id, kind, attributes } = found;
    if ((kind !== "file" && kind !== "symlink") || done.has(id)) continue;
    // Another user's file could not be given back to them.
    if (!canRecreate(attributes) || tree.pathsOf(id).some((path) => spared.has(path))) continue;
    done.add(id);
    corrupt(copy, found);
  }
  return done.size ? copy : undefined;
}

/** Only the file at `path` holds the probe. Undefined where it is another user's. */
export function corruptedAt(tree: Tree, path: Bytes): Tree | undefined {
  const found = tree.lookup(path)!;
  if (!canRecreate(found.attributes)) return undefined;
  const copy = tree.fork();
  corrupt(copy, found);
  return copy;
}

function corrupt(copy: Tree, { kind, attributes, slots }: Inode): void {
  const inode = newInodeId(), target = kind === "symlink" ? DANGLING_TARGET : undefined;
  copy.apply({ type: "create", inode, kind, attributes, content: PROBE, target });
  for (const slot of slots) copy.apply({ type: "name", slot, inode });
}
