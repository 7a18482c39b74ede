import { PERSISTENCE_MODELS } from "../define/persistence_models.ts";
import type { Settings } from "../define/settings.ts";
import { KILL } from "./kill/kill.ts";
import type { FaultModel } from "./model/fault_model.ts";
import { powerLossUnder } from "./power/power_loss.ts";
import { RERUN } from "./rerun/rerun.ts";

/** Each gives its model where the settings ask for it. The first that does is used. */
const FAULT_MODELS: ((settings: Settings) => FaultModel | false | undefined)[] = [
  ({ powerLoss }) => powerLoss && PERSISTENCE_MODELS.includes(powerLoss) && powerLossUnder(powerLoss),
  ({ strategy }) => strategy === "rerun" && RERUN,
];

export function faultModelFor(settings: Settings): FaultModel {
  return FAULT_MODELS.map((modelFor) => modelFor(settings)).find(Boolean) || KILL;
}
