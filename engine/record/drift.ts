// A change that no stop showed could be covered up by the next call, and then reconciliation would never see it.
import type { Bytes } from "../../ffi/bytes.ts";
import type { FileStatus } from "../../ffi/files.ts";
import { sameBytes } from "../journal/tree/compare.ts";
import type { InodeId, Slot } from "../journal/tree/tree.ts";
import { contentOfFile } from "../state/disk/stores.ts";
import { dirname } from "../support/paths.ts";
import type { Mappings } from "./mappings.ts";
import type { Mirror } from "./mirror.ts";
import type { Operand } from "./operand.ts";

export class Drift {
  readonly #mirror: Mirror;
  readonly #mappings: Mappings;
  readonly #isTimeProof: boolean;

  /** With `isTimeProof`, a changed time alone shows that a call was missed. */
  constructor(mirror: Mirror, mappings: Mappings, isTimeProof: boolean) {
    this.#mirror = mirror;
    this.#mappings = mappings;
    this.#isTimeProof = isTimeProof;
  }

  /** The path, of those that a call is about to touch, that is no longer as the journal has it. */
  find(operands: Operand[]): Bytes | undefined {
    const changed = operands.find((operand) => this.#hasOtherInode(operand) || this.#hasChanged(operand));
    if (changed || !this.#isTimeProof) return changed?.path;
    const child = operands.find((operand) =>
      hasName(operand) && this.#hasOtherTime(operand.slot.directory, operand.place.parent!)
    );
    return child && dirname(child.path);
  }

  /** Brings the mirror up to date with what another program did to these, and returns those that it changed. */
  absorb(operands: Operand[]): Operand[] {
    return operands.filter((operand) => {
      const { slot, place, path, inode } = operand, mirror = this.#mirror;
      if (this.#hasOtherInode(operand)) mirror.syncNames([{ slot: slot!, entry: { ...place, path } }]);
      else if (place.status?.kind === "file" && this.#hasChanged(operand)) {
        const hasOtherSize = mirror.tree.get(inode!).content.size !== place.status.size;
        const hasOtherBytes = mirror.syncBytes(inode!, mirror.reader(inode!, place));
        mirror.syncAttributes(inode!, place.status);
        return hasOtherSize || hasOtherBytes;
      } else return false;
      operand.inode = mirror.tree.at(slot!)?.id;
      return true;
    });
  }

  #hasOtherInode(operand: Operand): boolean {
    const { inode, place: { status } } = operand;
    return hasName(operand) && (this.#mirror.tree.at(operand.slot)?.id !== inode || (inode === undefined && !!status));
  }

  #hasChanged({ inode: id, place }: Operand): boolean {
    const { status } = place;
    if (id === undefined || !status) return false;
    if (status.kind === "directory") return this.#isTimeProof && this.#hasOtherTime(id, status);
    if (status.kind !== "file") return false;
    const { content } = this.#mirror.tree.get(id);
    if (content.size !== status.size) return true;
    if (!this.#hasOtherTime(id, status) || this.#mappings.has(status.identity)) return false;
    if (this.#isTimeProof) return true;
    // A network file system may move a time on its own, so the bytes decide.
    if (!sameBytes(content, contentOfFile(this.#mirror.reader(id, place), status))) return true;
    this.#mirror.syncAttributes(id, status);
    return false;
  }

  #hasOtherTime(id: InodeId, { mtime }: FileStatus): boolean {
    return this.#mirror.tree.get(id).attributes.mtime !== mtime;
  }
}

/** False for a descriptor, for the state directory's own name, and for a path that breaks off. */
function hasName(operand: Operand): operand is Operand & { slot: Slot } {
  return operand.slot?.name === operand.place.name && operand.place.rest === undefined;
}
