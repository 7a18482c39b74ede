// The state that a fault left without the patch, but with the patched program where the state holds that.
import type { Bytes } from "../../../ffi/bytes.ts";
import { newInodeId, type Tree } from "../../journal/tree/tree.ts";
import { baseName, isWithin, parentOf } from "../../support/paths.ts";
import { hasCodeName } from "../observer/file_kinds.ts";

/** Changes `crashed`. `start` is the patched state before the operation, and `damaged` what the fault had changed. */
export function takeProgramFrom(start: Tree, crashed: Tree, damaged: Bytes[]): void {
  const bring = (path: Bytes): void => {
    if (!crashed.lookup(parentOf(path))) bring(parentOf(path));
    const directory = crashed.lookup(parentOf(path))!, inode = newInodeId();
    const { kind, attributes, content, target } = start.lookup(path)!;
    if (directory.kind !== "directory") return;
    crashed.apply({ type: "create", inode, kind, attributes, content, target });
    crashed.apply({ type: "name", slot: { directory: directory.id, name: baseName(path) }, inode });
  };
  const isGone = (path: Bytes): boolean => crashed.lookup(path)?.kind !== "directory";
  const lost = damaged.filter(isGone);
  for (const [path, { kind, attributes }] of start.walk()) {
    const isProgram = kind === "file" && (hasCodeName(path) || attributes.mode & 0o111);
    if (isProgram && !lost.some((each) => isWithin(path, each))) bring(path);
  }
}
