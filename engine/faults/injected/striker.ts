// Lists the calls of one run at which a fault can strike, and finds one of them again in another run.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Answer, Injector, Returned, Running, StoppedCall } from "../../record/injector.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Injected } from "../model/explanation.ts";
import { pathShaper, withoutFanOut } from "../model/path_shape.ts";

/** `short` lets half of a write through. `in turns` holds the other command of a race as well. */
export type Way = "whole" | "short" | "in turns";

export interface Target {
  call: Omit<StoppedCall, "file" | "sample">;
  /** The crash point under which what it leaves is reported. */
  point: number;
  /** Across runs it is the call with this key that has so many others before it. */
  key: string;
  earlier: number;
  ways: Way[];
  /** In a race, the command that makes the call. */
  role?: string;
  /** For a signal, whether it would end every process at once. */
  isFatal?: boolean;
  /** Whether the run in which the whole call failed broke a rule. */
  hasFailedOutright?: boolean;
}

export interface Aim {
  target: Target;
  way: Way;
  /** The directories outside the state whose temporary files count. */
  homes: ReadonlySet<Bytes>;
}

export interface Strike {
  call: StoppedCall;
  point: number;
  /** How many times the marker had been printed by then. */
  markers: number;
  /** What was done to the call. */
  how: Omit<Injected, "op" | "path" | "to" | "call_site">;
}

export abstract class Striker implements Injector {
  seesReads = false;
  /** Where temporary files came into the state from. */
  readonly homes = new Set<Bytes>();
  strike?: Strike;
  protected command!: Running;
  protected readonly aim?: Aim;
  readonly #shape: (path: Bytes) => Bytes;
  readonly #counts = new Map<string, number>();
  readonly #targets: Target[] = [];
  /** That of the call which is running. Only one at a time can change a file. */
  #running?: Target;

  constructor({ state, operation }: Workspace, aim?: Aim) {
    this.aim = aim;
    const shape = pathShaper(state.root, operation.plan.start.tree, true);
    this.#shape = (path) => withoutFanOut(shape(path));
  }

  /** Once the run is over. */
  get targets(): Target[] {
    return this.#targets.filter(({ call: { home }, ways }) =>
      ways.length && (home === undefined || this.homes.has(home))
    );
  }

  onStart(command: Running): void {
    this.command = command;
  }

  before(call: StoppedCall): Answer {
    if (call.op !== "read") this.#running = undefined;
    if (this.#isIrrelevant(call)) return undefined;
    if (this.strike) return this.answerLater?.(call);
    const ways = this.waysAt(call);
    if (!ways.length) return undefined;
    const { op, path, to, home } = call, key = [op, this.#shape(path), to && this.#shape(to), home].join("\0");
    const earlier = this.#counts.get(key) ?? 0, point = this.pointOf(call), { aim } = this;
    this.#counts.set(key, earlier + 1);
    if (!aim) {
      const { file: _, sample: __, ...kept } = call, target = { call: kept, point, key, earlier, ways };
      this.#targets.push(target);
      if (op !== "read") this.#running = target;
    }
    if (aim?.target.key !== key || aim.target.earlier !== earlier) return undefined;
    this.strike = { call, point, markers: this.command.printed().markers, how: {} };
    return this.answer(this.strike, ways.includes(aim.way) ? aim.way : "whole");
  }

  after(call: StoppedCall, returned: Returned): "linger" | void {
    if (returned.arrivedFrom !== undefined) this.homes.add(returned.arrivedFrom);
    if (!this.#isIrrelevant(call)) return this.onReturn?.(call, returned, this.#running);
  }

  /** Empty where the fault cannot strike this call. */
  protected abstract waysAt(call: StoppedCall): Way[];

  /** It fills in `strike.how`. */
  protected abstract answer(strike: Strike, way: Way): Answer;

  /** For each call after the one that was struck. */
  protected answerLater?(call: StoppedCall): Answer;

  /** In a survey, `target` is the call's own, and emptying its `ways` withdraws it. */
  protected onReturn?(call: StoppedCall, returned: Returned, target?: Target): "linger" | void;

  protected pointOf(call: StoppedCall): number {
    return call.point;
  }

  #isIrrelevant({ op, home }: StoppedCall): boolean {
    return op === "read" ? !this.seesReads : home !== undefined && this.aim?.homes.has(home) === false;
  }
}
