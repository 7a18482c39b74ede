// Turns the calls that a gate stops into a journal.
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno } from "../../ffi/errno.ts";
import type { Printed } from "../../ffi/process.ts";
import {
  type Call,
  type Journal,
  journalOf,
  type Moment,
  type Observations,
  pointAfter,
  type Step,
  type UnnumberedChange,
} from "../journal/journal.ts";
import type { Stack } from "../journal/stack.ts";
import { accessOf, ROOT_SLOT } from "../journal/tree/tree.ts";
import { StackTaker } from "../site/stacks/stacks.ts";
import type { AfterCall } from "../state/outside_files.ts";
import { storagePathOf } from "../state/private_copy.ts";
import { LIMITS } from "../support/limits.ts";
import { join } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { count, quoted } from "../support/words.ts";
import type { CallGuard, Side } from "./call_guard.ts";
import { Drift } from "./drift.ts";
import { type AfterInjection, Injection } from "./injection.ts";
import type { Injector } from "./injector.ts";
import { Mappings } from "./mappings.ts";
import type { Mirror } from "./mirror.ts";
import { observerFor } from "./observers.ts";
import { isAboutName, type Operand, operandOf } from "./operand.ts";
import { Outside } from "./outside.ts";
import { locate, type Place, release, statusOfTarget } from "./place.ts";
import { Reads } from "./reads.ts";
import { unaccounted } from "./reconcile.ts";
import {
  AT_FDCWD,
  type Caller,
  isFlush,
  isOpenForWriting,
  madeCall,
  opOf,
  type Request,
  type Target,
} from "./request.ts";
import type { Scope } from "./scope.ts";
import { Syncs } from "./syncs.ts";

/** Says when a run is to be killed. */
export interface KillSwitch {
  beforeCall(next: Call, point: number, markers: number): boolean;
  afterCall?(call: Call): boolean;
  /** After a store, or a change of mode, owner or xattr. */
  afterChange?(): boolean;
  /** Where more has been printed, before whatever comes next. */
  afterOutput?(): boolean;
}

export interface RecorderHooks {
  printed?(): Printed;
  killSwitch?: KillSwitch;
  injector?: Injector;
  noHooks?: boolean;
  guard?: CallGuard;
  /** For a command that is not the operation: it is followed only so that its writes are known for its own. */
  isUnjudged?: boolean;
  /** Whether a changed time shows that a call was missed. */
  distrustsGate?: boolean;
  /** Whether the gate stops at opens for reading, and they are to be noted. */
  seesReads?: boolean;
  /** The files whose stores through mappings are to be steps. Only the kernel gate can do that. */
  trapsStoresTo?(path: Bytes): boolean;
}

/** A call inside the state, which must have the state to itself from `begin` until it ends. */
export interface Turn {
  /** Whether it reads a file or directory from outside as it arrives. */
  imports: boolean;
  /** A call that is held begins again once it is released. */
  begin(): "run" | "hold" | "kill";
  /** "restart" is a call that a signal turned back: it will come again, and count then. */
  end(result: number | "restart" | "died"): void;
  cancel(): void;
}

/** Pipes, sockets, devices and bad descriptors are "unrelated": no change to the state can depend on them. */
export type Plan = Turn | "outside" | "unrelated";

export class Recorder {
  readonly mirror: Mirror;
  readonly mappings: Mappings;
  readonly stacks: StackTaker;
  readonly reads?: Reads;
  readonly injection?: Injection;
  /** Once set, no call may pass. */
  isKilling = false;
  lastCallTime = 0;
  wasIoUringDenied = false;
  readonly #scope: Scope;
  readonly #hooks: RecorderHooks;
  readonly #drift: Drift;
  readonly #outside = new Outside();
  readonly #syncs: Syncs;
  readonly #steps: Step[] = [];
  readonly #writers = new Set<number>();
  #callCount = 0;
  #printed: Printed = { size: 0, markers: 0 };
  #metadataCalls = 0;
  #moments = 0;
  readonly #stores = { trapped: 0, changing: 0 };

  constructor(mirror: Mirror, scope: Scope, hooks: RecorderHooks) {
    this.mirror = mirror;
    this.#scope = scope;
    this.#hooks = hooks;
    if (hooks.seesReads) this.reads = new Reads(mirror);
    this.mappings = new Mappings(scope.storage, mirror, hooks.trapsStoresTo);
    this.#drift = new Drift(mirror, this.mappings, hooks.distrustsGate === true);
    this.stacks = new StackTaker({ storagePathOf: (path) => storagePathOf(scope, path), noHooks: hooks.noHooks });
    if (hooks.injector) {
      const point = (): number => pointAfter(this.#callCount);
      this.injection = new Injection(hooks.injector, { mirror, root: scope.root, stacks: this.stacks, point });
    }
    this.#syncs = new Syncs(scope.root, mirror, (flushes) => {
      this.#compareMappings();
      this.#lookAtOutput();
      return () => this.#steps.push(...flushes);
    });
  }

  get callCount(): number {
    return this.#callCount;
  }

  get trapsStores(): boolean {
    return this.#hooks.trapsStoresTo !== undefined;
  }

  /** Whether a call can go ahead while another has its turn. */
  isUnrelated(caller: Caller, request: Request): boolean {
    if (isFlush(request) || request.action === "store") return false;
    if (request.others || (request.target.path !== undefined && request.action !== "open")) return false;
    const place = locate(caller, request, request.target, request.follows ?? false);
    release(place);
    return !place || isStream(request, place);
  }

  moment(): Moment {
    return { point: pointAfter(this.#callCount), order: this.#moments++ };
  }

  noteRead(caller: Caller, target: Target): void {
    const status = statusOfTarget(caller, target);
    if (status) this.reads!.note(status, this.moment());
  }

  plan(caller: Caller, request: Request): Plan {
    if (request.action === "sync" || request.action === "syncfs") this.#outside.noteSync(this.moment());
    if (isFlush(request)) return this.#syncs.planFlush(caller, request);
    if (request.action === "store") return this.#turnOfStore(caller, request);
    if (request.action === "open") this.#syncs.noteOpen(request);
    const places: Place[] = [];
    let plan: Plan | undefined;
    try {
      for (const target of [request.target, request.second ?? [], request.others ?? []].flat()) {
        const place = locate(caller, request, target, target === request.target && request.follows === true);
        if (place) places.push(place);
        else if (!request.others) return plan = "unrelated";
      }
      if (places.length && !isStream(request, places[0])) return plan = this.#planAt(caller, request, places);
      if (places.length && request.action === "open") this.#hooks.guard?.beforeOpeningStream(places[0]);
      return plan = "unrelated";
    } finally {
      if (typeof plan !== "object") places.forEach(release);
    }
  }

  /** Once every process is gone. */
  finish(): Journal & Observations {
    this.#compareMappings(true);
    if (!this.isKilling) this.#lookAtOutput();
    return {
      ...journalOf({ root: this.#scope.root, start: this.mirror.start, final: this.mirror.tree }, this.#steps),
      writers: this.#writers.size,
      metadataCalls: this.#metadataCalls,
      wasIoUringDenied: this.wasIoUringDenied,
      mapped: [...this.mappings.mapped].sort(),
      storedUnseen: [...this.mappings.storedUnseen].sort(),
      outsideWrites: this.#outside.changedPaths(),
      outsideNames: this.#outside.paths,
      firstReads: this.reads?.finish(),
      outsideFiles: this.reads && this.#outside.files(),
    };
  }

  #planAt(caller: Caller, request: Request, places: Place[]): Plan {
    if (request.action === "map" && !isOpenForWriting(caller.describe(request.target.fd).flags)) return "unrelated";
    const memberships = places.map((place) => this.#scope.find(place, request));
    const sides = memberships.map(({ slot, inode }, index): Side =>
      slot === ROOT_SLOT
        ? "root"
        : slot || (inode !== undefined && !isAboutName(request, places[index]))
        ? "inside"
        : "outside"
    );
    if (request.action === "map") {
      this.#hooks.guard?.before(request, places, sides);
      this.mappings.add(places[0].status!.identity, request.isWritableMapping === true, caller.process().pid);
      return "unrelated";
    }
    const inside = sides.findIndex((side) => side !== "outside");
    if (inside < 0) return this.#passOutside(caller, request, places, sides);
    const { tree } = this.mirror, { root } = this.#scope;
    const operands = places.map((place, index) => operandOf(tree, root, request, place, memberships[index]));
    if (request.action === "unseen") throw unseenWrite(caller, request, operands[inside].path);
    return this.#turn(caller, request, operands, sides);
  }

  #passOutside(caller: Caller, request: Request, places: Place[], sides: Side[]): Plan {
    const plan = this.#planOutside(caller, request, places, sides);
    const injected = this.injection?.aroundTemporary(caller, request, places, plan === "outside" ? undefined : plan);
    if (!injected && plan !== "outside") places.forEach(release);
    return injected ?? plan;
  }

  #planOutside(caller: Caller, request: Request, places: Place[], sides: Side[]): Turn | "outside" {
    if (request.action === "fsync" && places[0].status) this.#outside.noteSync(this.moment(), places[0].status);
    if (request.action === "rename") this.#outside.noteRename(places[0], places[1]);
    const turn = request.action === "fsync" && this.#syncs.planOutsideFsync(request, places[0].status);
    if (turn) return turn;
    this.#syncs.noteChange(caller, request, places[0]);
    for (const place of request.action === "link" ? places.slice(1) : places) {
      this.#outside.note(request, place, this.moment());
    }
    const afterCall = this.#hooks.guard?.before(request, places, sides);
    return afterCall ? { imports: false, cancel: () => {}, begin: () => "run", end: afterCall } : "outside";
  }

  #turn(caller: Caller, request: Request, operands: Operand[], sides: Side[]): Turn {
    const op = opOf(request), places = operands.map(({ place }) => place), { guard, isUnjudged } = this.#hooks;
    const cancel = (): void => places.forEach(release);
    const foreign = operands.length === 2 ? operands.find(({ slot }) => !slot) : undefined;
    const imports = foreign?.place.status !== undefined && foreign.inode === undefined;
    let observe: ReturnType<typeof observerFor>, call: Call | undefined, afterCall: AfterCall | undefined;
    let noteSyncs: ReturnType<Syncs["annotate"]> | undefined, access: string | undefined;
    let afterInjection: AfterInjection | undefined;
    const [{ inode }] = operands,
      accessNow = (): string | undefined =>
        inode === undefined ? undefined : accessOf(this.mirror.tree.get(inode).attributes);
    return {
      imports,
      cancel,
      begin: () => {
        const [{ path }, second] = operands, process = caller.process();
        call = op &&
          { kind: "call", op, path, to: second?.path, function: request.function, process, failed: false, effects: [] };
        if (call && caller.role) call.role = caller.role;
        if (call && !isUnjudged) call.stack = this.stacks.take(caller, madeCall(call.op, request));
        if (call && !this.#reachPoint(call)) return "kill";
        const injected = call && this.injection?.before(call, caller, request, operands);
        if (injected === "hold") return injected;
        afterInjection = injected;
        if (call && (request.truncates || op === "truncate")) call.truncates = true;
        if (!call) this.#lookAtOutput(), access = accessNow();
        for (const { status } of places) if (status) this.reads?.settle(status.identity);
        afterCall = guard?.before(request, places, sides);
        if (isUnjudged) this.#absorbDrift(operands);
        else this.#refuseDrift(operands, caller, request);
        if (foreign && op === "rename") this.#outside.note(request, foreign.place, this.moment());
        if (foreign && foreign === second) this.#outside.noteArrival(places[0], foreign.place, this.moment());
        observe = observerFor(this.mirror, this.#scope.storage, caller, request, operands);
        noteSyncs = call && this.#syncs.annotate(call, caller, request, operands);
        return "run";
      },
      end: (outcome) => {
        let result = typeof outcome === "number" ? outcome : outcome === "restart" ? -1 : undefined;
        try {
          const crossed = result === -Errno.EXDEV && foreign ? guard?.crossMount(caller, request, places) : undefined;
          if (crossed !== undefined) caller.replaceResult!(outcome = result = crossed);
          afterCall?.();
          observe(result);
          afterInjection?.(result);
        } finally {
          cancel();
        }
        const [{ place, slot }] = operands, made = op === "open" && !place.status && slot && this.mirror.tree.at(slot);
        if (made) this.mappings.forget(this.mirror.identityOf(made.id)!);
        if (call) {
          call.effects = this.mirror.takeEffects();
          noteSyncs?.(result);
          if (typeof outcome === "number" && outcome < (request.length ?? -Infinity)) call.leftUnwritten = inode;
          return this.#complete(call, caller, outcome);
        }
        this.#metadataCalls++;
        const changesAccess = access !== accessNow();
        this.#addUnnumbered("metadata", changesAccess);
        if (changesAccess) this.isKilling ||= this.#hooks.killSwitch?.afterChange?.() ?? false;
      },
    };
  }

  #turnOfStore(caller: Caller, { identity, function: name }: Request): Turn {
    const { killSwitch } = this.#hooks, stores = this.#stores, [inState = ""] = this.mappings.pathsOf(identity!);
    let stack: Stack | undefined;
    return {
      imports: false,
      cancel: () => {},
      begin: () => {
        if (++stores.trapped > LIMITS.trappedStores) throw tooManyStores(LIMITS.trappedStores, inState);
        if (this.#lookAtOutput() && (this.isKilling = killSwitch?.afterOutput?.() ?? false)) return "kill";
        stack = this.stacks.take(caller, { op: "store", fd: AT_FDCWD });
        return "run";
      },
      end: () => {
        const effects = this.mirror.takeEffects(), path = join(this.#scope.root, inState);
        if (!effects.length) return;
        if (++stores.changing > LIMITS.stores) throw tooManyStores(LIMITS.stores, inState);
        this.#steps.push({ kind: "store", path, function: name, process: caller.process(), stack, effects });
        this.#writers.add(caller.tid);
        this.lastCallTime = performance.now();
        this.isKilling ||= killSwitch?.afterChange?.() ?? false;
      },
    };
  }

  /** The disk now holds the world of the next point. Returns whether the run goes on. */
  #reachPoint(next: Call): boolean {
    if (this.#callCount >= LIMITS.calls) {
      throw new Refusal(
        "trace_too_large",
        `The operation made more than ${count(LIMITS.calls, "state-changing call")}`,
        "Give the operation a smaller input.",
      );
    }
    this.#compareMappings();
    this.#lookAtOutput();
    this.isKilling = this.#hooks.killSwitch?.beforeCall(next, pointAfter(this.#callCount), this.#printed.markers) ??
      false;
    return !this.isKilling;
  }

  #complete(call: Call, caller: Caller, outcome: number | "restart" | "died"): void {
    if (typeof outcome !== "number" && !call.effects.length) return;
    call.failed = typeof outcome === "number" && outcome < 0;
    if (call.op === "write" && typeof outcome === "number" && outcome > 0) call.size = outcome;
    this.#steps.push(call);
    this.#callCount++;
    this.#writers.add(caller.tid);
    this.lastCallTime = performance.now();
    this.isKilling ||= this.#hooks.killSwitch?.afterCall?.(call) ?? false;
  }

  #compareMappings(isLastTime = false): void {
    this.mappings.compare(isLastTime);
    this.#addUnnumbered("unseen stores");
  }

  #addUnnumbered(kind: UnnumberedChange["kind"], changesAccess?: boolean): void {
    const effects = this.mirror.takeEffects();
    if (effects.length) this.#steps.push({ kind, effects, changesAccess });
  }

  /** Returns whether there was more. */
  #lookAtOutput(): boolean {
    const then = this.#printed, now = this.#printed = this.#hooks.printed?.() ?? then;
    if (now.markers > then.markers) this.#steps.push({ kind: "acknowledgement", ...now });
    else if (now.size > then.size) this.#steps.push({ kind: "output", ...now });
    return now.markers > then.markers || now.size > then.size;
  }

  #refuseDrift(operands: Operand[], caller: Caller, request: Request): void {
    const path = this.#drift.find(operands);
    if (path === undefined) return;
    const what = `${quoted(path)} had changed when ${caller.process().name} called ${request.function}`;
    throw unaccounted(what, this.#callCount, this.#hooks.distrustsGate === true);
  }

  #absorbDrift(operands: Operand[]): void {
    const { tree } = this.mirror, { root } = this.#scope;
    for (const { inode } of this.#drift.absorb(operands)) {
      if (inode === undefined) continue;
      const [top] = tree.pathsOf(inode);
      for (const [path, found] of tree.walk(top, tree.get(inode))) this.#hooks.guard?.rescue(join(root, path), found);
    }
  }
}

export function isStream({ action, target }: Request, { status }: Place): boolean {
  if (!status || status.kind === "file" || status.kind === "directory" || status.kind === "symlink") return false;
  return action === "open" || (target.path === undefined && action !== "attributes" && action !== "unseen");
}

function tooManyStores(limit: number, path: Bytes): Refusal {
  return new Refusal(
    "budget_exhausted",
    `The operation made more than ${count(limit, "store")} through mappings, the last of them to ${quoted(path)}`,
    "Give the operation a smaller input, and have setup do the rest.",
  );
}

function unseenWrite(caller: Caller, request: Request, path: Bytes): Refusal {
  const { name, pid } = caller.process();
  return new Refusal(
    "unsupported_syscall_observed",
    `${name} (pid ${pid}) called ${request.function} on ${
      quoted(path)
    }: the kernel then writes at moments that no stop shows`,
    "Switch the program to ordinary writes for this test, if it has a setting for that.",
  );
}
