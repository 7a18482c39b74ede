// A state as one text, so that it can pass from one sandbox to another without the host opening it.
import { type Bytes, fromArray, toArray } from "../../../ffi/bytes.ts";
import { baseName, parentOf } from "../../support/paths.ts";
import { Content } from "../../journal/tree/content.ts";
import { type Attributes, type Kind, newInodeId, ROOT_SLOT, Tree } from "../../journal/tree/tree.ts";

const MOST_BYTES = 64 * 2 ** 20;

interface Entry {
  path: Bytes;
  kind: Kind;
  mode: number;
  target: Bytes;
  base64: string;
}

/** Undefined where it is too large. */
export function packTree(tree: Tree): string | undefined {
  const inodes = [...tree.walk()].filter(([, { kind }]) => kind !== "socket");
  if (inodes.reduce((sum, [, { content }]) => sum + content.size, 0) > MOST_BYTES) return undefined;
  return JSON.stringify(inodes.map(([path, { kind, attributes: { mode }, target, content }]): Entry => (
    { path, kind, mode, target, base64: btoa(fromArray(content.head(content.size))) }
  )));
}

/** Owners and times are those of `like`. */
export function unpackTree(text: string, like: Attributes): Tree {
  const tree = new Tree();
  for (const { path, kind, mode, target, base64 } of JSON.parse(text) as Entry[]) {
    const inode = newInodeId(), content = Content.of(toArray(atob(base64)));
    const slot = path ? { directory: tree.lookup(parentOf(path))!.id, name: baseName(path) } : ROOT_SLOT;
    tree.apply({ type: "create", inode, kind, attributes: { ...like, mode }, content, target });
    tree.apply({ type: "name", slot, inode });
  }
  return tree;
}
