// A change that no stop showed could be covered up by the next call, and then reconciliation would never see it.
import type { Bytes } from "../../ffi/bytes.ts";
import type { FileStatus } from "../../ffi/files.ts";
import { dirname } from "../paths.ts";
import { contentOfFile } from "../state/stores.ts";
import { sameBytes } from "../tree/compare.ts";
import type { InodeId } from "../tree/tree.ts";
import type { Mappings } from "./mappings.ts";
import type { Mirror } from "./mirror.ts";
import type { Operand } from "./observers.ts";
import type { Place } from "./place.ts";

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

  /** The path, of what a call is about to touch, that is no longer as the journal has it. */
  find({ place, slot, inode, path }: Operand): Bytes | undefined {
    const { status, parent } = place, hasName = slot?.name === place.name && place.rest === undefined;
    if (hasName && (this.#mirror.tree.at(slot)?.id !== inode || (inode === undefined && status))) return path;
    if (inode !== undefined && status && this.#hasChanged(inode, status, place)) return path;
    if (hasName && parent && this.#isTimeProof && this.#hasOtherTime(slot.directory, parent)) return dirname(path);
  }

  #hasChanged(id: InodeId, status: FileStatus, place: Place): boolean {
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
