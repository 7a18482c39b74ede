// Runs in which a fault is injected, and recordings of the check. A program may end them in any way, so they are held to nothing.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import type { Tree } from "../journal/tree/tree.ts";
import type { CheckSlot } from "../judge/checks/check_slots.ts";
import type { Patience } from "../process/supervisor.ts";
import type { Injector } from "../record/injector.ts";
import { record, type RecordingPlan, type ServedRecording } from "../record/record.ts";
import { readChanges } from "../state/disk/read_changes.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import { Spool } from "../state/disk/stores.ts";
import { NeedsOneJob } from "../state/state_directory.ts";
import { withVariables } from "../support/environment.ts";
import { realPath } from "../support/places.ts";
import { baselineOf, isChecked, type OperationRunner } from "./operation_runner.ts";

export interface TrialPlan<Own extends Injector>
  extends Pick<RecordingPlan, "role" | "rival" | "seesReads" | "killSwitch" | "trapsStoresTo"> {
  /** For the check: the world that it starts on, and what it is told. */
  world?: Tree;
  variables?: Record<string, Bytes>;
  /** Default: the operation. */
  argv?: readonly string[];
  timeoutSeconds?: number;
  /** Where the define has a server. Default: that for a run with a fault. */
  server?: Patience;
  /** Called again where the run has to start over. */
  makeInjector?(): Own;
}

export interface Trial<Own extends Injector = Injector> {
  run: ServedRecording;
  injector?: Own;
  /** What is on disk afterwards. */
  left: Snapshot;
  /** Once the check has seen the files outside the state as the run left them. */
  removeLeftovers(): void;
  /** Once its bytes are no longer needed. Otherwise they stay for as long as the workspace. */
  discard(): void;
}

/** Each trial has a spool of its own, or a hundred runs would keep a hundred copies of all that the operation writes. */
export class TrialSpools {
  readonly #open = new Set<Spool>();
  readonly #discarded: Spool[] = [];

  constructor(readonly directory: string) {}

  open(): Spool {
    const spool = Spool.temporary(this.directory);
    this.#open.add(spool);
    return spool;
  }

  discard(spool: Spool): void {
    this.#discarded.push(spool);
  }

  /** Not before the state has been rewritten: until then, those bytes tell the run's writes from another program's. */
  closeDiscarded(): void {
    for (const spool of this.#discarded.splice(0)) this.#open.delete(spool), spool.close();
  }

  close(): void {
    for (const spool of this.#open) spool.close();
  }
}

export class TrialRunner {
  readonly #operation: OperationRunner;
  readonly #spools: TrialSpools;

  constructor(operation: OperationRunner, spools: TrialSpools) {
    this.#operation = operation;
    this.#spools = spools;
  }

  run<Own extends Injector>({ commands, copy }: CheckSlot, plan: TrialPlan<Own>): Promise<Trial<Own>> {
    const { define, settings, state, setting, start, shimPath } = this.#operation.plan, spools = this.#spools;
    return commands.startingOver(async () => {
      const { world = start.tree, variables = {}, killSwitch, trapsStoresTo } = plan, isOperation = !plan.world;
      if (!copy && isOperation) state.outside.putBackOperation();
      const from = copy ? state.resetCopy(copy, world) : state.reset(world);
      spools.closeDiscarded();
      const directory = copy ?? state.directory, spool = spools.open(), injector = plan.makeInjector?.();
      const since = directory.isolation === "private-copy" ? directory.area.nextChangeTime() : undefined;
      const guard = commands.newGuard(isOperation ? "operation" : "check", {
        isOperation,
        isTrial: isOperation,
        seesEnds: true,
        seesReads: false,
      });
      const { argv = define.operation, timeoutSeconds = setting.timeoutSeconds, rival, seesReads } = plan;
      const first = this.#operation.recording!;
      const server = commands.serverLaunch(plan.server ?? commands.server?.underFault(timeoutSeconds));
      const run = await record({
        ...{
          role: plan.role,
          argv,
          rival,
          seesReads,
          injector,
          guard,
          shimPath,
          directory,
          spool,
          start: from,
          mayHang: true,
        },
        ...{ killSwitch, trapsStoresTo, observe: this.#operation.observe, watchdog: state.watchdog },
        marker: isOperation ? define.marker : undefined,
        // A child whose parent has died of a signal may still have most of its work before it.
        quietSeconds: first.survivors.length ? undefined : 1 + 2 * first.seconds!,
        setting: {
          ...setting,
          environment: withVariables(setting.environment, variables),
          timeoutSeconds,
          server,
          isConcurrent: copy !== undefined,
        },
        keepsStdout: isOperation && isChecked(define),
        noHooks: settings.noHooks,
        protect: isOperation ? define.protect.map((path) => fromText(realPath(path))) : [],
      });
      if (copy && state.outside.hasOperationFiles) {
        throw new NeedsOneJob("a faulted run changes files outside the state");
      }
      const baseline = baselineOf(from, since, run);
      const left = await (copy
        ? setting.slicer.run(readChanges(copy.storage, spool, run.final, baseline))
        : state.read(run.final, baseline));
      return {
        run,
        injector,
        left,
        removeLeftovers: () =>
          guard.removeLeftovers(),
        discard: () => spools.discard(spool),
      };
    });
  }
}
