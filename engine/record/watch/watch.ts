// One real run of a user's command, recorded.
import type { Bytes } from "../../../ffi/bytes.ts";
import { SystemError, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, stat, tryStat } from "../../../ffi/files.ts";
import type { Recording } from "../../journal/journal.ts";
import { Tree } from "../../journal/tree/tree.ts";
import { GateDenied, Keeper } from "../../process/keeper.ts";
import type { Spool } from "../../state/disk/stores.ts";
import { type Ending, Refusal } from "../../support/refusal.ts";
import { CallScheduler } from "../call_scheduler.ts";
import { type Relaying, serveInForeground } from "../foreground.ts";
import { Mirror } from "../mirror.ts";
import { HiddenProcess } from "../place.ts";
import { cannotFollow } from "../record.ts";
import { Recorder } from "../recorder.ts";
import { describeSurvivors } from "../survivors.ts";
import type { Inputs } from "./inputs.ts";
import { LazyScope } from "./lazy_scope.ts";
import type { PathFilter } from "./path_filter.ts";
import { reconcileTouched } from "./reconcile_touched.ts";
import { WatchGate } from "./watch_gate.ts";

export interface WatchPlan extends Relaying {
  argv: string[];
  environment: readonly Bytes[];
  noHooks?: boolean;
  isJudgedPath: PathFilter;
  keeperPath: string;
  spool: Spool;
  onEnded(ending: Ending): void;
}

export interface Watched {
  recording: Recording;
  scope: LazyScope;
  inputs: Inputs;
}

/** Always waits for the command, and throws only afterwards. */
export async function watch(plan: WatchPlan): Promise<Watched> {
  const mirror = new Mirror({ tree: new Tree(), known: new Map() }, plan.spool),
    scope = new LazyScope(mirror, plan.isJudgedPath);
  const recorder = new Recorder(mirror, scope, { seesReads: true, noHooks: plan.noHooks }),
    scheduler = new CallScheduler(recorder);
  const stdin = tryStat(0, "");
  // The shell opened it, so no call will show that it is read.
  if (typeof stdin === "object") recorder.reads!.note(stdin, recorder.moment());
  const launch = {
    role: "command",
    argv: plan.argv,
    environment: plan.environment,
    waitsForTracer: true,
    isForeground: true,
  };
  const keeper = new Keeper(plan.keeperPath, launch);
  let gate: WatchGate | undefined;
  try {
    gate = new WatchGate(keeper, recorder, scheduler);
    const ending = await serveInForeground(gate, keeper.pid, plan);
    keeper.listen(0);
    plan.onEnded(ending);
    gate.freeze();
    if (gate.failure !== undefined) throw forRun(gate.failure);
    scheduler.close();
    scope.adoptDisplaced();
    const leftovers = describeSurvivors(gate.pids, recorder);
    const recording: Recording = {
      ...recorder.finish(),
      ...leftovers,
      observe: "supervised",
      ending,
      output: "",
      wasKilled: false,
      blindSpot: gate.blindSpot,
    };
    recording.outsideWrites = recording.outsideWrites.filter((path) =>
      !scope.isOwnStream(tolerating(() => stat(BY_PATH, path)))
    );
    reconcileTouched(recording, scope);
    return { recording, scope, inputs: gate.inputs };
  } catch (error) {
    throw error instanceof GateDenied ? cannotWatch(error) : error instanceof SystemError ? cannotFollow(error) : error;
  } finally {
    gate?.close();
    keeper.close();
    mirror.close();
    recorder.stacks.close();
  }
}

/** The usual advice names --observe, which `run` does not have. */
function forRun(failure: unknown): unknown {
  if (!(failure instanceof HiddenProcess)) return failure;
  return new Refusal(
    failure.reason,
    failure.message,
    'That process hides itself from an ordinary user. "sideeye explore" can see it.',
  );
}

function cannotWatch(error: GateDenied): Refusal {
  return new Refusal(
    "platform_unsupported",
    `The command was not run: "sideeye run" needs ptrace, which is denied here (${error.message})`,
    'Allow it (in Docker: --cap-add SYS_PTRACE), or use "sideeye explore", which can work without.',
  );
}
