// Stands before each call of one run of a command, and sees to it that the call destroys nothing of the user's.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { birthTime, BY_PATH, closing, type FileStatus, stat } from "../../ffi/files.ts";
import { CLOCK_TICK_MILLISECONDS, OWN_UID } from "../../ffi/system.ts";
import { fileOnDisk, type Leaf } from "../state/disk/leaf.ts";
import { entryAt } from "../state/disk/read_tree.ts";
import type { HeldState } from "../state/held_state.ts";
import type { Run } from "../state/made_files.ts";
import type { AfterCall, Change } from "../state/outside_files.ts";
import { NeedsRealDirectory, type StateDirectory } from "../state/state_directory.ts";
import { below, isWithin } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { quoted } from "../support/words.ts";
import { Leftovers } from "./leftovers.ts";
import { type Mirror, openToRead } from "./mirror.ts";
import { crossMount } from "./mount_crossing.ts";
import { NOT_FILES } from "./outside.ts";
import { OutsideGuard, type OutsideName } from "./outside_guard.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Caller, Request } from "./request.ts";
import { type SharedNames, type Use, useIn } from "./shared_names.ts";

/** `root` is the name of the state's own directory, or of one above it. */
export type Side = "inside" | "outside" | "root";

const RENAME_NOREPLACE = 1, RENAME_EXCHANGE = 2;

export interface Guarding extends Run {
  /** What the command is to the user, such as "check". */
  role: string;
  state: HeldState;
  /** The state's own, or a copy for one of several jobs. */
  directory: StateDirectory;
  isCache(path: Bytes): boolean;
  /** For one of several jobs. */
  job?: { number: number; names: SharedNames };
}

export class CallGuard {
  readonly role: string;
  readonly isOperation: boolean;
  readonly directory: StateDirectory;
  readonly #run: Guarding;
  readonly #startedAt = Date.now();
  readonly #outside: OutsideGuard;
  /** By identity: the files inside that the command touched, and those elsewhere of which a copy was kept. */
  readonly #touchedInside = new Set<string>();
  readonly #kept = new Set<string>();
  readonly #leftovers?: Leftovers;
  #hasWrittenState = false;

  constructor(run: Guarding) {
    this.#run = run;
    this.role = run.role;
    this.isOperation = run.isOperation;
    this.directory = run.directory;
    this.#outside = new OutsideGuard(run, run.state.outside, run.isCache);
    if (run.isTrial) this.#leftovers = new Leftovers(run.isCache);
  }

  /** Throws where the call must not run. */
  before(request: Request, places: Place[], sides: Side[]): AfterCall | undefined {
    for (const place of this.#run.job ? places : []) {
      const use = request.action === "rename" && !mayRename(request, places) ? "shared" : useIn(request, place.status);
      if (use) this.noteUse(absolutePathOf(place), use);
    }
    const afterCall = this.#protect(request, places, sides);
    const noteLeftover = sides.at(-1) === "outside" && this.#leftovers?.before(request, places);
    return noteLeftover ? () => (afterCall?.(), noteLeftover()) : afterCall;
  }

  #protect(request: Request, places: Place[], sides: Side[]): AfterCall | undefined {
    const { action } = request;
    if (action === "fsync" || places.some(({ rest }) => rest !== undefined)) return undefined;
    if (action === "rename") return mayRename(request, places) ? this.#beforeRename(request, places, sides) : undefined;
    if (request.owner && !canOwnInNamespace(request.owner)) this.#refuseInCopy("gives a file to another user or group");
    if (action === "link") this.#beforeLink(places[0], sides[0]);
    const place = places.at(-1)!, side = sides.at(-1)!, change = changeOf(request, place, this.#run);
    if (side === "outside") return this.#beforeOutside(place, change);
    if (side === "root" && change === "remove") this.#refuseInCopy("removes the state's own directory");
    return this.#beforeInside(place, change);
  }

  /** Whoever listens at a FIFO in the real directory hears nothing of its copy. */
  beforeOpeningStream(place: Place): void {
    const { directory } = this.#run;
    if (directory.isolation !== "private-copy" || place.status?.kind !== "fifo") return;
    const path = absolutePathOf(place);
    const real = isWithin(path, directory.root) ? directory.real?.tree.lookup(below(directory.root, path)) : undefined;
    if (real?.kind === "fifo") this.#refuseInCopy(`writes to the FIFO ${quoted(path)}`);
  }

  /** Throws where another job has a use for that absolute path too. A cache is made to be shared. */
  noteUse(path: Bytes, use: Use): void {
    const { job, directory, isCache } = this.#run;
    if (!job || isWithin(path, directory.root) || NOT_FILES.test(path) || isCache(path)) return;
    job.names.note(job.number, this.role, path, use);
  }

  noteRead(status: FileStatus): void {
    this.#outside.noteRead(status);
  }

  /** Makes a rename or link that the copy's mount stands in the way of. Returns its result. */
  crossMount(caller: Caller, request: Request, places: Place[]): number | undefined {
    const { directory } = this.#run;
    if (directory.isolation !== "private-copy") return undefined;
    const result = crossMount(directory, caller, request, places);
    return result === "impossible" ? this.#refuseInCopy(`calls ${request.function} across the state's edge`) : result;
  }

  /** Keeps what another program wrote at an absolute path of the state, which the command is about to change. */
  rescue(path: Bytes, found: Leaf): void {
    const { directory } = this.#run;
    if (directory.isolation !== "in-place" || !directory.isShared) return;
    if (found.kind === "file" || found.kind === "symlink") directory.rescue(entryAt(path), found);
  }

  /** Once every process of the run is gone. A `mirror` has all that they wrote in the state. */
  end(mirror?: Mirror): void {
    const { state } = this.#run, { ownWrites } = state;
    state.outside.endRun(this.#run, this.#hasWrittenState);
    if (!mirror || !ownWrites) return;
    for (const identity of mirror.departed) if (!mirror.known.has(identity)) ownWrites.noteCommand(identity);
    for (const id of mirror.written) {
      const inode = mirror.tree.get(id), identity = mirror.identityOf(id);
      if (identity !== undefined && inode.kind !== "directory") ownWrites.noteCommand(identity, inode);
    }
  }

  /** For a run that was cut short, and that will start over. */
  undo(): void {
    this.#run.state.outside.undo(this.#run);
  }

  /** After a trial. */
  removeLeftovers(): void {
    this.#run.state.outside.putBackOperation();
    this.#leftovers!.remove();
  }

  #beforeRename({ renameFlags = 0 }: Request, places: Place[], sides: Side[]): AfterCall | undefined {
    if (sides.includes("root")) this.#refuseInCopy("renames the state's own directory, or one above it");
    const { root } = this.#run.directory, from = absolutePathOf(places[0]);
    const source = sides[0] === "inside" || from === root ? undefined : from;
    const afterCalls = places.map((place, index) => {
      const leaves = index === 0 || (place.status && renameFlags & RENAME_EXCHANGE);
      if (sides[index] !== "outside") return this.#beforeInside(place, leaves ? "move" : "remove");
      const name = this.#admitOutside(place, "move");
      if (!name) return undefined;
      return leaves
        ? this.#outside.beforeLeaving(name, sides[1 - index] !== "outside")
        : this.#outside.beforeArriving(name, places[0].status!, source);
    });
    return afterCalls.some(Boolean) ? () => afterCalls.forEach((afterCall) => afterCall?.()) : undefined;
  }

  #beforeLink(source: Place, side: Side): void {
    const { status } = source;
    if (status?.kind !== "file" || !status.links) return;
    if (side !== "outside") return this.#run.state.ownWrites?.noteRenaming(status);
    const name = this.#admitOutside(source, "write");
    if (name) this.#outside.beforeLinking(name.path, status);
  }

  #beforeInside(place: Place, change: Change | "create" | undefined): AfterCall | undefined {
    const { directory, state } = this.#run, { status } = place;
    this.#hasWrittenState = true;
    const changesNameOrMode = (change === "attributes" || change === "remove") && status?.kind !== "directory";
    if (status && (change === "move" || changesNameOrMode)) state.ownWrites?.noteRenaming(status);
    if (status?.kind !== "file") return undefined;
    if (directory.isolation === "in-place" && directory.isShared) {
      const { guard } = directory;
      const isFirstTouch = !this.#touchedInside.has(status.identity) && state.ownWrites!.isAsFound(status) &&
        this.#isOlderThanRun(place);
      if (isFirstTouch && tolerating(() => closing(openToRead(place), (fd) => guard.isInUse(fd)))) {
        throw fileInUse(this.#run.role, absolutePathOf(place));
      }
      this.#touchedInside.add(status.identity);
      if (change === "remove") {
        guard.watchUnlinked({ ...place, path: absolutePathOf(place) }, status);
        return () => guard.afterUnlinking(status.identity);
      }
    }
    if (!change || change === "create" || change === "remove" || change === "move") return undefined;
    return status.links > 1 ? state.outside.beforeChangingLinked(this.#run, status, change) : undefined;
  }

  #beforeOutside(place: Place, change: Change | "create" | undefined): AfterCall | undefined {
    const { directory } = this.#run, { status } = place;
    if (status && !status.links && directory.isolation === "in-place") directory.guard.stopWatching(status.identity);
    if (!change || (status && (!status.links || (change === "write" && this.#outside.hasPassed(status))))) return;
    const name = this.#admitOutside(place, change);
    if (!name) return undefined;
    return change === "create"
      ? this.#outside.beforeCreating(name.path)
      : this.#outside.beforeChanging(name, status!, change);
  }

  /** Deals with a place that turns out to be the state's after all. Returns any other that is a file's. */
  #admitOutside(place: Place, change: Change | "create"): OutsideName | undefined {
    const { directory } = this.#run, path = absolutePathOf(place), { status, parent } = place;
    if (directory.isolation === "private-copy") {
      const isAboutName = change === "remove" || change === "move" || change === "create";
      const real = isWithin(path, directory.root)
        ? path
        : directory.realPathOf(parent?.identity) ?? (isAboutName ? undefined : directory.realPathOf(status?.identity));
      if (real !== undefined) this.#refuseInCopy(`reaches the real ${quoted(real)} by way of ${quoted(path)}`);
    } else if (isWithin(path, directory.root)) {
      // The journal does not know its directory, so another program has made that.
      return void this.#keepCopy(place, (found) => this.rescue(path, found));
    }
    // A path past PATH_MAX cannot be told, and may well be the state's.
    this.#hasWrittenState ||= path[0] === "?";
    if (NOT_FILES.test(path) && path[0] !== "?") return undefined;
    return { path, status, save: (change, mayEnterState) => this.#save(place, path, change, mayEnterState) };
  }

  #save(place: Place, path: Bytes, change: Change, mayEnterState: boolean): AfterCall | undefined {
    const { state, isOperation } = this.#run, status = place.status!;
    if (!["file", "symlink", "directory"].includes(status.kind)) return undefined;
    if (tolerating(() => stat(BY_PATH, path))?.identity === status.identity) {
      return state.outside.beforeChanging(this.#run, path, status, change, mayEnterState);
    }
    // The command has a root or mounts of its own, or the path is too long to use.
    if ((isOperation || mayEnterState) && this.#isOlderThanRun(place)) {
      this.#keepCopy(place, (found) => state.rescued.keep("out of reach", path.replace(/^\?/, ""), found));
    }
  }

  /** A file that the command reaches by a descriptor was judged when it was opened. */
  #isOlderThanRun({ directory, name, follow }: Place): boolean {
    return !follow && (birthTime(directory, name) ?? 0) < this.#startedAt - CLOCK_TICK_MILLISECONDS;
  }

  #keepCopy(place: Place, keep: (found: Leaf) => void): void {
    const { status } = place;
    if (status?.kind !== "file" || this.#kept.has(status.identity)) return;
    this.#kept.add(status.identity);
    const fd = tolerating(() => openToRead(place));
    if (fd !== undefined) closing(fd, () => keep(fileOnDisk(fd, status)));
  }

  #refuseInCopy(deed: string): undefined {
    if (this.#run.directory.isolation === "private-copy") throw new NeedsRealDirectory(`the ${this.#run.role} ${deed}`);
  }
}

/** An ordinary user's namespace knows no id but their own, and calls any other invalid. */
function canOwnInNamespace([uid, gid]: [number, number]): boolean {
  return OWN_UID === 0 || ([-1, OWN_UID].includes(uid) && [-1, Deno.gid()].includes(gid));
}

/** `mv` tries a rename onto the directory that it is to move into. */
function mayRename({ renameFlags = 0 }: Request, [{ status: from }, { status: to }]: Place[]): boolean {
  if (!from || !to || renameFlags & RENAME_EXCHANGE) return from !== undefined;
  return !(renameFlags & RENAME_NOREPLACE) && (from.kind === "directory") === (to.kind === "directory");
}

/** What a call other than a rename does at `place`, where it does anything. */
function changeOf({ action, truncates }: Request, { status }: Place, run: Run): Change | "create" | undefined {
  switch (action) {
    case "open":
      return !status ? "create" : status.kind !== "file" ? undefined : truncates || !run.seesEnds ? "open" : undefined;
    case "link":
    case "mkdir":
    case "symlink":
    case "mknod":
      return status ? undefined : "create";
    case "unlink":
    case "rmdir":
      return status && (status.kind === "directory") === (action === "rmdir") ? "remove" : undefined;
    case "write":
    case "attributes":
    case "map":
      return status && action;
    default:
      return status && (action === "unseen" ? "map" : "open");
  }
}

function fileInUse(role: string, path: Bytes): Refusal {
  return new Refusal(
    "state_not_quiescent",
    `The ${role} was stopped before it changed ${quoted(path)}, which another program has open for writing`,
    "Close that program, or explore a copy of the state.",
  );
}
