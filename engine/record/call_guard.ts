// Stands before each call of one run of a command, and sees to it that the call destroys nothing of the user's.
import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { birthTime, BY_PATH, closing, type FileStatus, stat } from "../../ffi/files.ts";
import { fileOnDisk, type Leaf } from "../state/disk/leaf.ts";
import { entryAt } from "../state/disk/read_tree.ts";
import type { HeldState } from "../state/held_state.ts";
import type { Run } from "../state/made_files.ts";
import type { AfterCall, Change } from "../state/outside_files.ts";
import { NeedsRealDirectory, type StateDirectory } from "../state/state_directory.ts";
import { below, isWithin } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { quoted } from "../support/words.ts";
import { type Mirror, openToRead } from "./mirror.ts";
import { crossMount } from "./mount_crossing.ts";
import { NOT_FILES } from "./outside.ts";
import { absolutePathOf, type Place } from "./place.ts";
import type { Caller, Request } from "./request.ts";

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
}

export class CallGuard {
  readonly #run: Guarding;
  readonly #startedAt = Date.now();
  /** By identity: the files that the command read, those outside that need no further look, and those inside that it touched. */
  readonly #read = new Set<string>();
  readonly #passed = new Set<string>();
  readonly #touchedInside = new Set<string>();
  #hasWrittenState = false;
  #hasChangedUnsaved = false;

  constructor(run: Guarding) {
    this.#run = run;
  }

  get role(): string {
    return this.#run.role;
  }

  get isOperation(): boolean {
    return this.#run.isOperation;
  }

  get directory(): StateDirectory {
    return this.#run.directory;
  }

  /** Throws where the call must not run. */
  before(request: Request, places: Place[], sides: Side[]): AfterCall | undefined {
    const { action } = request;
    if (action === "fsync" || places.some(({ rest }) => rest !== undefined)) return undefined;
    if (action === "rename") return mayRename(request, places) ? this.#beforeRename(request, places, sides) : undefined;
    if (action === "link") this.#beforeLink(places[0], sides);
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
    if (!isWithin(path, directory.root) || directory.real?.tree.lookup(below(directory.root, path))?.kind !== "fifo") {
      return;
    }
    this.#refuseInCopy(`writes to the FIFO ${quoted(path)}`);
  }

  noteRead({ identity }: FileStatus): void {
    this.#read.add(identity);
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
    const { outside } = this.#run.state;
    // Or else a file that the run made may hold the only copy of something.
    if (!this.#hasChangedUnsaved) outside.made.removeThoseOf(this.#run);
    outside.putBackRun(this.#run);
  }

  #beforeRename({ renameFlags = 0 }: Request, places: Place[], sides: Side[]): AfterCall | undefined {
    if (sides.includes("root")) this.#refuseInCopy("renames the state's own directory, or one above it");
    const run = this.#run, { outside } = run.state, isExchange = (renameFlags & RENAME_EXCHANGE) !== 0;
    const isAllNew = (index: number): boolean =>
      sides[index] === "outside"
        ? outside.made.isAllNewTo(run, absolutePathOf(places[index]), places[index].status)
        : sides[index] === "inside" || absolutePathOf(places[index]) === run.directory.root;
    const isSourceNew = isAllNew(0);
    const afterCalls = places.map((place, index) => {
      const moves = index === 0 || isExchange, entersState = sides[1 - index] !== "outside";
      if (sides[index] !== "outside") return this.#beforeInside(place, moves ? "move" : "remove");
      const path = this.#outsidePathOf(place, "move");
      if (path === undefined) return undefined;
      if (moves && place.status) {
        if (index === 0 ? isSourceNew : isAllNew(index)) return undefined;
        return entersState || (run.isOperation && !run.isCache(path)) ? this.#save(place, path, "move") : undefined;
      }
      // An old file that nobody saves stays old under its new name.
      const isSaved = run.isOperation && sides[0] === "outside" && !run.isCache(absolutePathOf(places[0]));
      if (!isSourceNew && !isSaved) outside.made.forget(path);
      if (place.status) return run.isOperation ? this.#beforeOutside(place, "remove") : undefined;
      if (run.isCache(path) || (!isSourceNew && !isSaved)) return undefined;
      return outside.beforeCreating(run, path, places[0].status!.kind === "directory");
    });
    return afterCalls.some(Boolean) ? () => afterCalls.forEach((afterCall) => afterCall?.()) : undefined;
  }

  /** A write to the new name would change the old file too. */
  #beforeLink(source: Place, sides: Side[]): void {
    const run = this.#run, { outside } = run.state, { status } = source;
    if (sides[0] !== "outside" || status?.kind !== "file" || !status.links) return;
    const path = this.#outsidePathOf(source, "write");
    if (path === undefined || !run.isOperation || outside.linked.has(status.identity) || run.isCache(path)) return;
    if (!outside.made.isNewTo(run, path, status)) outside.linked.set(status.identity, { path });
  }

  #beforeInside(place: Place, change: Change | "create" | undefined): AfterCall | undefined {
    const { directory, state } = this.#run, { status } = place;
    this.#hasWrittenState = true;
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
    const run = this.#run, { directory, state: { outside } } = run, { status } = place;
    if (status && !status.links && directory.isolation === "in-place") directory.guard.stopWatching(status.identity);
    // A new file may be given the number of one that is gone.
    if (change === "create") this.#passed.clear();
    if (!change || (status && (!status.links || (change === "write" && this.#passed.has(status.identity))))) return;
    const path = this.#outsidePathOf(place, change);
    if (path === undefined) return undefined;
    if (!status) return run.isCache(path) ? undefined : outside.beforeCreating(run, path);
    if (status.links > 1 && change !== "remove" && outside.linked.has(status.identity) && run.isOperation) {
      return outside.beforeChangingLinked(run, status, change as Change);
    }
    const mayBeMove = change === "remove" &&
      (status.kind === "directory" ? outside.holdsSaved(path) : !run.seesReads || this.#read.has(status.identity));
    const isUsers = !outside.made.isNewTo(run, path, status) && !run.isCache(path);
    if (isUsers && (run.isOperation || mayBeMove)) return this.#save(place, path, change as Change);
    this.#hasChangedUnsaved ||= isUsers && change !== "remove" && this.#read.has(status.identity);
    if (change === "write") this.#passed.add(status.identity);
  }

  /** Undefined for what is no file, or belongs to the state after all. */
  #outsidePathOf(place: Place, change: Change | "create"): Bytes | undefined {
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
    return NOT_FILES.test(path) && path[0] !== "?" ? undefined : path;
  }

  #save(place: Place, path: Bytes, change: Change): AfterCall | undefined {
    const { state } = this.#run, status = place.status!;
    if (!["file", "symlink", "directory"].includes(status.kind)) return undefined;
    if (tolerating(() => stat(BY_PATH, path))?.identity === status.identity) {
      return state.outside.beforeChanging(this.#run, path, status, change);
    }
    // The command has a root or mounts of its own, or the path is too long to use.
    if (this.#isOlderThanRun(place)) {
      this.#keepCopy(place, (found) => state.rescued.keep("out of reach", path.replace(/^\?/, ""), found));
    }
  }

  /** A file that the command reaches by a descriptor was judged when it was opened. */
  #isOlderThanRun({ directory, name, follow }: Place): boolean {
    return !follow && (birthTime(directory, name) ?? 0) < this.#startedAt - CLOCK_TICK_MILLISECONDS;
  }

  #keepCopy(place: Place, keep: (found: Leaf) => void): void {
    const { status } = place;
    if (status?.kind !== "file" || this.#passed.has(status.identity)) return;
    this.#passed.add(status.identity);
    const fd = tolerating(() => openToRead(place));
    if (fd !== undefined) closing(fd, () => keep(fileOnDisk(fd, status)));
  }

  #refuseInCopy(deed: string): undefined {
    if (this.#run.directory.isolation === "private-copy") throw new NeedsRealDirectory(`the ${this.#run.role} ${deed}`);
  }
}

/** File times come from a clock that lags by up to this. */
const CLOCK_TICK_MILLISECONDS = 10;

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
