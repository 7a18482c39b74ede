// What a run made durable, which only the power-loss model asks about.
import type { Bytes } from "../../ffi/bytes.ts";
import { BY_PATH, type FileStatus, tryStat } from "../../ffi/files.ts";
import { pageSize } from "../../ffi/step.ts";
import { stopsAtDriveCache } from "../journal/drive_cache.ts";
import type { Call, Flush } from "../journal/journal.ts";
import type { Range } from "../journal/tree/content.ts";
import type { InodeId } from "../journal/tree/tree.ts";
import { dirname } from "../support/paths.ts";
import type { Mirror } from "./mirror.ts";
import { isAboutName, type Operand } from "./operand.ts";
import { locate, type Place, release } from "./place.ts";
import { Preallocations } from "./preallocations.ts";
import type { Turn } from "./recorder.ts";
import { type Caller, type Durability, durabilityOfOpen, type Request } from "./request.ts";
import { sharedMapsOf } from "../state/disk/shared_maps.ts";

/** Called as a flush begins. Returns what adds it to the journal. */
type BeginFlush = (flushes: Flush[]) => () => void;

/** Beyond this, the file that was first written longest ago is taken for synced. */
const MOST_UNSYNCED = 50_000;

export class Syncs {
  readonly #root: Bytes;
  readonly #mirror: Mirror;
  readonly #beginFlush: BeginFlush;
  /** By identity, the size that each file had before its first unsynced write. */
  readonly #unsynced = new Map<string, number>();
  readonly #preallocations = new Preallocations();
  #hasSeenSyncedOpen = false;

  constructor(root: Bytes, mirror: Mirror, beginFlush: BeginFlush) {
    this.#root = root;
    this.#mirror = mirror;
    this.#beginFlush = beginFlush;
  }

  /** For sync, syncfs, msync and sync_file_range. The scope is not asked, since it may read a file in, or refuse. */
  planFlush(caller: Caller, request: Request): Turn | "unrelated" {
    if (request.action === "sync") {
      return this.#flush({ reach: "everything" }, () => this.#noteSynced(request, this.#unsynced.keys()));
    }
    if (request.action === "msync") return this.#planMsync(caller, request);
    const place = locate(caller, request, request.target, false), status = place?.status;
    release(place);
    if (!status) return "unrelated";
    if (request.action === "sync_range") {
      const isInside = status.kind === "file" && this.#mirror.known.has(status.identity);
      return isInside ? this.#flush({ reach: "range" }) : "unrelated";
    }
    const device = deviceOf(status.identity);
    return this.#flush({ reach: "device", device }, () => {
      for (const identity of this.#unsynced.keys()) if (deviceOf(identity) === device) this.#unsynced.delete(identity);
    });
  }

  /** An fsync outside takes a turn only where its success matters. */
  planOutsideFsync(request: Request, status: FileStatus | undefined): Turn | undefined {
    if (status?.kind === "file" && this.#unsynced.has(status.identity)) {
      return turnOf(() => () => this.#noteSynced(request, [status.identity]));
    }
    if (status?.kind !== "directory") return undefined;
    // Under `run`, the tree also has the directories that lead to what is judged.
    const inode = this.#mirror.known.get(status.identity);
    if (inode !== undefined) return this.#flush({ reach: "parent", function: request.function, inode });
    const parent = tryStat(BY_PATH, dirname(this.#root), true);
    const isParent = typeof parent === "object" && parent.identity === status.identity;
    return isParent ? this.#flush({ reach: "parent", function: request.function }) : undefined;
  }

  noteOpen(request: Request): void {
    this.#hasSeenSyncedOpen ||= request.durability !== undefined;
  }

  /** Before a call on a file. One in the state counts too, since it may leave and come back. */
  noteChange(caller: Caller, request: Request, { status }: Place, durability?: Durability | false): void {
    if (status?.kind !== "file") return;
    this.#preallocations.note(request, status);
    const { identity, size } = status, unsynced = this.#unsynced, from = unsynced.get(identity);
    const isGone = request.action === "unlink" && status.links === 1;
    if (from !== undefined && (isGone || !holdsUnsynced(size, from))) unsynced.delete(identity);
    if (!["write", "rework", "resize"].includes(request.action)) return;
    const isSynced = (durability ?? this.#durabilityOf(caller, request)) && !stopsAtDriveCache(request.function);
    if (isSynced) return void unsynced.delete(identity);
    if (unsynced.has(identity)) return;
    if (unsynced.size === MOST_UNSYNCED) unsynced.delete(unsynced.keys().next().value!);
    unsynced.set(identity, size);
  }

  /** Before a call inside, while its descriptor is sure to be open. Returns what completes it, once it has effects. */
  annotate(call: Call, caller: Caller, request: Request, operands: Operand[]): (result: number | undefined) => void {
    const operand = operands.find(({ slot }) => slot) ?? operands[0], { place, inode } = operand;
    const subject = isAboutName(request, place) ? place.parent : place.status ?? place.parent;
    if (subject) call.device = deviceOf(subject.identity);
    const durability = this.#durabilityOf(caller, request);
    this.noteChange(caller, request, place, durability ?? false);
    const source = call.op === "rename" ? operands[0].place.status : undefined;
    if (source) call.preallocated = this.#preallocations.rangesOf(source);
    return (result = -1) => {
      const isSynced = durability && (call.op === "fsync" ? result >= 0 : result > 0);
      if (isSynced && inode !== undefined) call.sync = { inode, isDataOnly: durability === "data" };
      if (isSynced && place.status) this.#noteSynced(request, [place.status.identity]);
      if (this.#unsynced.size) this.#noteArrivals(call);
    };
  }

  #noteSynced(request: Request, identities: Iterable<string>): void {
    if (!stopsAtDriveCache(request.function)) { for (const identity of identities) this.#unsynced.delete(identity); }
  }

  #planMsync(caller: Caller, request: Request): Turn | "unrelated" {
    const start = request.offset ?? 0, end = start + request.length!;
    const maps = sharedMapsOf(caller.tid)?.filter(({ addresses: [from, to] }) => from < end && start < to) ?? [];
    if (!maps.length) return "unrelated";
    const forget = (): void => this.#noteSynced(request, maps.flatMap(({ identities }) => identities));
    const flushes = maps.flatMap(({ addresses: [from, to], offset, identities }): Omit<Flush, "kind">[] => {
      const inode = identities.map((identity) => this.#mirror.known.get(identity)).find((id) => id !== undefined);
      const pagesEnd = Math.ceil(end / pageSize()) * pageSize();
      const range: Range = [offset + Math.max(start, from) - from, offset + Math.min(pagesEnd, to) - from];
      return inode === undefined ? [] : [{ reach: "mapping", inode, range }];
    });
    return flushes.length ? this.#flush(flushes, forget) : turnOf(() => forget);
  }

  #noteArrivals(call: Call): void {
    for (const effect of call.effects) {
      if (effect.type !== "create") continue;
      const from = this.#takeUnsynced(effect.inode);
      if (from === undefined || (call.op !== "rename" && call.op !== "link")) continue;
      if (holdsUnsynced(effect.content?.size ?? 0, from)) (call.unsynced ??= []).push({ inode: effect.inode, from });
    }
  }

  #takeUnsynced(inode: InodeId): number | undefined {
    const identity = this.#mirror.identityOf(inode) ?? "", from = this.#unsynced.get(identity);
    this.#unsynced.delete(identity);
    return from;
  }

  #durabilityOf(caller: Caller, { action, durability, target }: Request): Durability | undefined {
    if (action === "fsync") return durability ?? "all";
    if (action !== "write") return undefined;
    if (durability === "all" || !(this.#hasSeenSyncedOpen || caller.isCheapToDescribe)) return durability;
    return durabilityOfOpen(caller.describe(target.fd).flags ?? 0) ?? durability;
  }

  #flush(flushes: Omit<Flush, "kind"> | Omit<Flush, "kind">[], onSuccess?: () => void): Turn {
    return turnOf(() => {
      const add = this.#beginFlush([flushes].flat().map((flush) => ({ kind: "flush", ...flush })));
      return () => {
        add();
        onSuccess?.();
      };
    });
  }
}

/** A turn that is no crash point. `begin` returns what to do if the call succeeds. */
function turnOf(begin: () => () => void): Turn {
  let onSuccess: () => void;
  return {
    imports: false,
    cancel: () => {},
    begin: () => {
      onSuccess = begin();
      return "run";
    },
    end: (result) => {
      if (typeof result === "number" && result >= 0) onSuccess();
    },
  };
}

/** False once a truncation has cut those bytes off, and for a new file with a reused number, which starts empty. */
function holdsUnsynced(size: number, from: number): boolean {
  return size > 0 && size >= from;
}

function deviceOf(identity: string): string {
  return identity.slice(0, identity.indexOf(":"));
}
