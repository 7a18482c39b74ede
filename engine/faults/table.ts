import type { Define } from "../define/define.ts";
import { faultsOf, INJECTED_FAULTS, type InjectedFault, needsKernelGate } from "../define/faults.ts";
import { PERSISTENCE_MODELS, type PersistenceModel } from "../define/persistence_models.ts";
import type { Settings, Strategy } from "../define/settings.ts";
import type { Injector } from "../record/injector.ts";
import { count } from "../support/words.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { InjectedModel } from "./injected/injected_model.ts";
import type { Striker } from "./injected/striker.ts";
import { KILL } from "./kill/kill.ts";
import { type FaultModel, promisedBy } from "./model/fault_model.ts";
import { powerLossUnder } from "./power/power_loss.ts";
import { withSecondCrash } from "./second_crash/depth.ts";

/** Each is loaded only where it is asked for. */
const INJECTED_MODELS: Record<InjectedFault, () => Promise<InjectedModel>> = {
  "disk-full": async () => (await import("./errors/disk_full.ts")).DISK_FULL,
  "io-error": async () => (await import("./errors/io_error.ts")).IO_ERROR,
  "read-error": async () => (await import("./errors/read_error.ts")).READ_ERROR,
  "interrupt": async () => (await import("./signals/signals.ts")).INTERRUPT,
  "terminate": async () => (await import("./signals/signals.ts")).TERMINATE,
  "race": async () => (await import("./race/race.ts")).RACE,
};

const RERUN: FaultModel = {
  ...KILL,
  fields: { crash_model: "process-kill", strategy: "rerun" },
  reachStart: async (exploration) => await (await import("./rerun/rerun.ts")).killAt(exploration, 1),
  judge: async (exploration, focus) => await (await import("./rerun/rerun.ts")).judgeByRerun(exploration, focus),
};

/** In the order in which they are tried. Each is good for one exploration. */
export function faultModelsFor(define: Pick<Define, "faults" | "rival">, settings: Settings): FaultModel[] {
  const faults = faultsOf(define), injected = INJECTED_FAULTS.filter((fault) => faults.includes(fault));
  return [...faults.includes("kill") || settings.powerLoss ? [crashModelFor(settings)] : [], ...injected.map(modelOf)];
}

export function crashModelFor({ powerLoss, strategy, depth }: Settings): FaultModel {
  const ofJournal = powerLoss && PERSISTENCE_MODELS.includes(powerLoss) ? powerLossUnder(powerLoss) : KILL;
  const model = ofJournal === KILL && strategy === "rerun" ? RERUN : ofJournal;
  return depth === 2 ? withSecondCrash(model, ofJournal) : model;
}

function modelOf(name: InjectedFault): FaultModel {
  let model: InjectedModel, survey: Striker | undefined;
  return {
    name,
    fields: { crash_model: "none", strategy: "journal" },
    leavesOut: ["power loss", "concurrent processes"],
    leavesOutOf: ({ steps, storeCount }) => [
      ...name === "io-error" &&
          steps.some((step) => step.kind === "flush" && ["mapping", "device"].includes(step.reach))
        ? ["errors from msync and syncfs: only fsync and fdatasync were made to fail"]
        : [],
      ...storeCount
        ? [
          `${name} at a store through a mapping: ${
            name === "interrupt" || name === "terminate" ? "a signal that is handled was sent" : "it was brought about"
          } only at calls`,
        ]
        : [],
    ],
    describeMarker: (_, journal) => `each run that printed it is held to ${promisedBy(journal)}`,
    describeFailures: (points) => `at ${count(points, "point")}`,
    async survey(workspace) {
      model = await INJECTED_MODELS[name]();
      return () => survey = model.strikerFor(workspace);
    },
    judge(exploration, focus) {
      if (exploration.recording.observe === "wrappers") throw needsKernelGate(name);
      return model.judge(
        { ...exploration, shared: exploration, workspace: exploration.workspace!, checks: exploration.checks! },
        survey!,
        focus,
      );
    },
  };
}

/** What shows the first run's calls to each model that must see them. Undefined where none must. */
export async function surveyFor(models: FaultModel[], workspace: Workspace): Promise<(() => Injector) | undefined> {
  const makers = await Promise.all(models.flatMap((model) => model.survey?.(workspace) ?? []));
  return !makers.length ? undefined : () => {
    const all = makers.map((make) => make());
    return {
      seesReads: all.some(({ seesReads }) => seesReads),
      onStart: (command) => all.forEach((one) => one.onStart?.(command)),
      before: (call) => void all.forEach((one) => one.before?.(call)),
      after: (call, returned) => all.forEach((one) => one.after?.(call, returned)),
    };
  };
}

/** What a case stores of its model. */
export interface StoredModel {
  strategy: Strategy;
  power_loss?: PersistenceModel;
  fault?: InjectedFault;
  exhaustive?: boolean;
  depth?: 2;
}

export function storeModel({ name, fields, depth }: FaultModel): StoredModel {
  const fault = INJECTED_FAULTS.find((fault) => fault === name);
  return { strategy: fields.strategy, power_loss: fields.persistence_model, fault, depth };
}

/** The settings that ask for a case's model, unless those `given` ask for another. */
export function restoreModel(stored: StoredModel, given: Settings = {}): Settings {
  const powerLoss = given.powerLoss ?? stored.power_loss;
  return {
    powerLoss,
    depth: given.depth ?? stored.depth,
    exhaustive: given.exhaustive || stored.exhaustive,
    strategy: given.strategy ?? (powerLoss ? "journal" : stored.strategy),
  };
}
