import { type Inode, newInodeId, ROOT_SLOT, type Slot, Tree } from "./tree.ts";

/** A tree of its own, with `top` as its root. */
export function subtree(tree: Tree, top: Inode): Tree {
  const copy = new Tree(), ids = new Map<number, number>();
  const add = (slot: Slot, { id, kind, attributes, content, target, entries }: Inode): void => {
    if (!ids.has(id)) {
      ids.set(id, newInodeId());
      copy.apply({ type: "create", inode: ids.get(id)!, kind, attributes, content, target });
    }
    copy.apply({ type: "name", slot, inode: ids.get(id) });
    for (const [name, child] of entries ?? []) add({ directory: ids.get(id)!, name }, tree.get(child));
  };
  add(ROOT_SLOT, top);
  return copy;
}

/** A tree that is one file, or one empty directory. */
export function treeOf({ kind, attributes, content, target }: Omit<Inode, "id" | "slots">): Tree {
  const tree = new Tree(), inode = newInodeId();
  tree.apply({ type: "create", inode, kind, attributes, content, target });
  tree.apply({ type: "name", slot: ROOT_SLOT, inode });
  return tree;
}
