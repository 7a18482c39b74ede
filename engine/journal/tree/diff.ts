import type { Bytes } from "../../../ffi/bytes.ts";
import { join } from "../../support/paths.ts";
import { sameBytes } from "./compare.ts";
import type { Attributes, Inode, Tree } from "./tree.ts";

export interface Difference {
  path: Bytes;
  how: "only_in_first" | "only_in_second" | "kind_differs" | "content_differs" | "attributes_differ";
}

/** Identity, as the built-in rules see it: kind, plus bytes or link target. */
export function isSame(a: Pick<Inode, "kind" | "target" | "content">, b: typeof a): boolean {
  return a.kind === b.kind && a.target === b.target && sameBytes(a.content, b.content);
}

/** Every path at which two trees differ, sorted. Attributes count only where `attributesAgree` is given. */
export function diffTrees(
  first: Tree,
  second: Tree,
  attributesAgree?: (a: Attributes, b: Attributes, inode: Inode) => boolean,
): Difference[] {
  const differences: Difference[] = [];
  const child = (tree: Tree, directory: Inode | undefined, name: Bytes): Inode | undefined => {
    const id = directory?.entries?.get(name);
    return id === undefined ? undefined : tree.get(id);
  };
  const visit = (path: Bytes, a: Inode | undefined, b: Inode | undefined): void => {
    if (!a && !b) return;
    if (!a || !b) differences.push({ path, how: a ? "only_in_first" : "only_in_second" });
    else if (a.kind !== b.kind) differences.push({ path, how: "kind_differs" });
    else if (!isSame(a, b)) differences.push({ path, how: "content_differs" });
    else if (attributesAgree?.(a.attributes, b.attributes, a) === false) {
      differences.push({ path, how: "attributes_differ" });
    }
    for (const name of a?.entries?.keys() ?? []) {
      const inFirst = child(first, a, name)!, inSecond = child(second, b, name);
      // Forks of one tree share the inodes that neither has changed.
      if (inFirst !== inSecond || inFirst.entries) visit(join(path, name), inFirst, inSecond);
    }
    for (const name of b?.entries?.keys() ?? []) {
      if (!a?.entries?.has(name)) visit(join(path, name), undefined, child(second, b, name));
    }
  };
  visit("", first.lookup(""), second.lookup(""));
  return differences.sort((a, b) => a.path < b.path ? -1 : 1);
}

/** Whether `found` is the same as `wanted`, and has the same at every path that `wanted` has below it. */
export function holdsAll(world: Tree, found: Inode | undefined, source: Tree, wanted: Inode): boolean {
  if (!found || !isSame(found, wanted)) return false;
  for (const [name, id] of wanted.entries ?? []) {
    if (!holdsAll(world, world.at({ directory: found.id, name }), source, source.get(id))) return false;
  }
  return true;
}
