// Which files of the starting state a run opens for reading while they still have their old bytes.
import type { FileStatus } from "../../ffi/files.ts";
import type { Moment } from "../journal/journal.ts";
import { startsWith } from "../journal/tree/compare.ts";
import type { InodeId } from "../journal/tree/tree.ts";
import type { Mirror } from "./mirror.ts";

export class Reads {
  readonly #mirror: Mirror;
  readonly #first = new Map<InodeId, Moment>();
  /** By identity, those that the mirror did not know. Under `run` it learns of a file only at its first change. */
  readonly #unknown = new Map<string, Moment>();

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  note({ identity, kind }: FileStatus, moment: Moment): void {
    if (kind !== "file") return;
    const { known, start, tree } = this.#mirror, id = known.get(identity), old = start.find(id ?? -1);
    if (id === undefined && !this.#unknown.has(identity)) this.#unknown.set(identity, moment);
    if (old && !this.#first.has(old.id) && startsWith(tree.get(old.id).content, old.content)) {
      this.#first.set(old.id, moment);
    }
  }

  /** Before a call that may take the file out of the mirror, after which its number can be another's. */
  settle(identity: string): void {
    const { known, start } = this.#mirror, moment = this.#unknown.get(identity), id = known.get(identity);
    if (moment === undefined || id === undefined) return;
    this.#unknown.delete(identity);
    if (start.find(id)) this.#first.set(id, moment);
  }

  finish(): Map<InodeId, Moment> {
    for (const identity of this.#unknown.keys()) this.settle(identity);
    return this.#first;
  }
}
