// One replacement of a complete file, as a journal of its own.
import type { Bytes } from "../../../ffi/bytes.ts";
import { type FileStatus, statOpen } from "../../../ffi/files.ts";
import { type Call, journalOf, type Recording, type Step } from "../../journal/journal.ts";
import { Content, type Range } from "../../journal/tree/content.ts";
import {
  type Attributes,
  type Effect,
  type InodeId,
  newInodeId,
  ROOT_SLOT,
  type Slot,
  Tree,
} from "../../journal/tree/tree.ts";
import { attributesOf } from "../../state/disk/access.ts";
import { baseName, dirname } from "../../support/paths.ts";
import { comparedBytes, extentOf, SAMPLE_BYTES, sampleAt, sampleOfStart } from "./sampled_file.ts";

/** Who made a call. `script` is the shell script that was running, for a process that has no lines of its own. */
export type Origin = Pick<Call, "process" | "function" | "stack"> & { script?: Bytes };

export type MadeBy = Origin & Pick<Call, "op" | "path" | "to">;

export interface Replaced {
  /** Its trees start at /. */
  recording: Recording;
  /** Relative to that. */
  path: Bytes;
  /** The call that gave up the old content. */
  origin: Origin;
  /** The call that took the work up again, where the file was gone or closed in between. */
  resumedBy?: Origin;
  /** The call that removed the new version, where nothing else touched it first. */
  removedBy?: Origin;
}

/** The calls after these are taken together. */
const MOST_CALLS = 32;
const SHORT_SAMPLE_BYTES = 64;

export class Replacement {
  resumedBy?: Origin;
  removedBy?: Origin;
  #old: Content;
  readonly #attributes: Attributes;
  readonly #oldId = newInodeId();
  readonly #slot: Slot;
  readonly #steps: Step[] = [];
  /** What the run has written over, where the file on disk no longer has the old bytes. */
  readonly #overwritten: Range[] = [];
  /** The file that has the path now. */
  #id?: InodeId = this.#oldId;
  #removedAt?: number;

  /** `fd` reads the old file. */
  constructor(
    readonly path: Bytes,
    fd: number,
    status: FileStatus,
    readonly origin: Origin,
    readonly wasRead: boolean,
  ) {
    this.#old = sampleOfStart(fd, status.size);
    this.#attributes = attributesOf(status);
    this.#slot = { directory: newInodeId(), name: baseName(path) };
  }

  get old(): Content {
    return this.#old;
  }

  get hasCalls(): boolean {
    return this.#steps.some(({ kind }) => kind === "call");
  }

  get isFull(): boolean {
    return this.#steps.length >= MOST_CALLS;
  }

  /** For a removed file that will most likely not come back. Enough stays to tell that it had content. */
  shortenSample(): void {
    const head = new Uint8Array(Math.min(SHORT_SAMPLE_BYTES, this.#old.size));
    this.#old.read(0, head);
    this.#old = new Content(this.#old.size, [extentOf(head, 0) ?? []].flat());
  }

  /** Before a write: the old file's bytes that it may cover. */
  oldBytes(fd: number, [from, to]: Range): Uint8Array | undefined {
    const isOld = this.#id === this.#oldId && !this.#overwritten.some(([start, end]) => start < to && from < end);
    return isOld ? comparedBytes(fd, from, Math.min(to, this.#old.size)) : undefined;
  }

  /** With the `old` bytes, the sample starts at the first that changed, and a write that changed none is left out. */
  addWrite(by: MadeBy, fd: number, [from, to]: Range, old?: Uint8Array): void {
    const kept = old ? comparedBytes(fd, from, from + Math.min(old.length, to - from)) : new Uint8Array();
    const changed = kept.findIndex((byte, at) => byte !== old![at]), same = changed < 0 ? kept.length : changed;
    if (same === to - from) return;
    const start = from + same, extent = sampleAt(fd, start, to), inode = this.#id!;
    const oldExtent = old && extentOf(old.slice(same, same + SAMPLE_BYTES), start);
    if (oldExtent) this.#old.write(oldExtent);
    this.#overwritten.push([from, to]);
    const effects: Effect[] = [{ type: "resize", inode, size: statOpen(fd).size }];
    this.#add(by, extent ? [...effects, { type: "write", inode, extent }] : effects, { size: to - from });
  }

  addResize(by: MadeBy, size: number): void {
    this.#overwritten.push([size, Infinity]);
    this.#add(by, [{ type: "resize", inode: this.#id!, size }], { truncates: true });
  }

  addSync(by: MadeBy): void {
    this.#add(by, [], { sync: { inode: this.#id!, isDataOnly: false } });
  }

  /** With `to`, the file is set aside under that name. */
  addRemoval(by: MadeBy): void {
    const aside = by.to && { directory: this.#slot.directory, name: baseName(by.to) };
    this.#add(by, [
      ...aside ? [{ type: "name", slot: aside, inode: this.#id } as const] : [],
      { type: "name", slot: this.#slot, inode: undefined },
    ]);
    this.#id = undefined;
    this.#removedAt = Date.now();
  }

  /** A new file has the path. `fd` reads it. */
  addArrival(by: MadeBy, fd: number, isSynced: boolean): void {
    const inode = this.#id = newInodeId(), { size, mtime } = statOpen(fd), content = sampleOfStart(fd, size);
    const isNamedAlike = baseName(by.path) === this.#slot.name;
    const source = { ...this.#slot, name: isNamedAlike ? `${this.#slot.name} (elsewhere)` : baseName(by.path) };
    // The new content was complete under its other name all along.
    if (by.to && Number(mtime / 1_000_000n) <= (this.#removedAt ?? 0)) this.addCopy(source.name, content);
    this.#add(by, [
      ...by.op === "rename" ? [{ type: "name", slot: source, inode: undefined } as const] : [],
      { type: "create", inode, kind: "file", attributes: this.#attributes, content },
      { type: "name", slot: this.#slot, inode },
    ], isSynced || !content.size ? {} : { unsynced: [{ inode, from: 0 }] });
  }

  /** Another file that the run had made by the start. */
  addCopy(name: Bytes, content = this.#old): void {
    const inode = newInodeId();
    this.#steps.unshift({
      kind: "unseen stores",
      effects: [
        { type: "create", inode, kind: "file", attributes: this.#attributes, content },
        { type: "name", slot: { directory: this.#slot.directory, name }, inode },
      ],
    });
  }

  /** `fd` reads the file as it was left. */
  finish(fd: number): Replaced {
    const start = this.#startingTree(), final = start.fork(), inode = this.#id!, { size } = statOpen(fd);
    for (const step of this.#steps) if ("effects" in step) step.effects.forEach((effect) => final.apply(effect));
    const head = sampleAt(fd, 0, Math.min(size, SAMPLE_BYTES));
    const rest: Effect[] = [
      { type: "resize", inode, size },
      ...head ? [{ type: "write", inode, extent: head } as const] : [],
    ];
    rest.forEach((effect) => final.apply(effect));
    // Whatever came after the last call that was kept is put down to that call.
    const last = this.#steps.at(-1) as Call,
      isWrite = last.op === "write" || last.op === "rename" || last.op === "link";
    if (isWrite) last.effects.push(...rest);
    else if (last.op !== "fsync") this.#steps.push({ kind: "unseen stores", effects: rest });
    const recording: Recording = {
      ...journalOf({ root: "/", start, final }, this.#steps),
      ...{ writers: 1, metadataCalls: 0, wasIoUringDenied: false, mapped: [], storedUnseen: [] },
      ...{ outsideWrites: [], outsideNames: [], survivors: [], heldOpen: [], output: "", wasKilled: false },
      firstReads: new Map(this.wasRead ? [[this.#oldId, { point: 1, order: 0 }]] : []),
      observe: "supervised",
      ending: { code: 0 },
    };
    const { origin, resumedBy, removedBy } = this;
    return { recording, path: this.path.slice(1), origin, resumedBy, removedBy };
  }

  #add({ script: _, ...by }: MadeBy, effects: Effect[], more: Partial<Call> = {}): void {
    if (!this.isFull || by.op !== "write") this.#steps.push({ kind: "call", ...by, failed: false, effects, ...more });
  }

  #startingTree(): Tree {
    const tree = new Tree(), attributes = this.#attributes, names = dirname(this.path).split("/").filter(Boolean);
    let slot = ROOT_SLOT;
    for (const name of [...names, undefined]) {
      const inode = name === undefined ? this.#slot.directory : newInodeId();
      tree.apply({ type: "create", inode, kind: "directory", attributes });
      tree.apply({ type: "name", slot, inode });
      slot = { directory: inode, name: name ?? "" };
    }
    tree.apply({ type: "create", inode: this.#oldId, kind: "file", attributes, content: this.#old });
    tree.apply({ type: "name", slot: this.#slot, inode: this.#oldId });
    return tree;
  }
}
