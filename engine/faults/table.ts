import { PERSISTENCE_MODELS, type PersistenceModel } from "../define/persistence_models.ts";
import type { Settings, Strategy } from "../define/settings.ts";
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

/** What a case stores of its model. */
export interface StoredModel {
  strategy: Strategy;
  power_loss?: PersistenceModel;
}

export function storeModel({ fields }: FaultModel): StoredModel {
  return { strategy: fields.strategy, power_loss: fields.persistence_model };
}

/** The settings that ask for a case's model, unless those `given` ask for another. */
export function restoreModel(stored: StoredModel, given: Settings = {}): Settings {
  const powerLoss = given.powerLoss ?? stored.power_loss;
  return { powerLoss, strategy: given.strategy ?? (powerLoss ? "journal" : stored.strategy) };
}
