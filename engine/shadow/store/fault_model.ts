// What a card is for, and what a proof is made under. The page uses it too.
import type { ReportedFault } from "../../define/faults.ts";
import type { PersistenceModel } from "../../define/persistence_models.ts";

export interface NamedModel {
  fault: ReportedFault;
  /** With the fault `power-loss`. */
  power_loss?: PersistenceModel;
  /** For a crash: a second one follows, while the check recovers from the first. */
  depth?: 2;
}

/** Each leaves all the states that those before it leave. */
const STRICTNESS = [undefined, "ext4", "posix"] as const;

/** No model comes before one that it covers. */
export const CRASH_MODELS: NamedModel[] = ([undefined, 2] as const).flatMap((depth) =>
  STRICTNESS.map((powerLoss) => crashModel(powerLoss, depth))
);

export function crashModel(powerLoss: PersistenceModel | undefined, depth: 2 | undefined): NamedModel {
  return { fault: powerLoss ? "power-loss" : "kill", power_loss: powerLoss, depth };
}

export function isCrash({ fault }: NamedModel): boolean {
  return fault === "kill" || fault === "power-loss";
}

/** Whether a PASS under `model` is also one under `other`, and so a FAIL under `other` one under `model`. */
export function covers(model: NamedModel, other: NamedModel): boolean {
  if (!isCrash(model) || !isCrash(other)) return model.fault === other.fault;
  return STRICTNESS.indexOf(model.power_loss) >= STRICTNESS.indexOf(other.power_loss) &&
    (model.depth ?? 1) >= (other.depth ?? 1);
}

export function nameOf({ fault, power_loss, depth }: NamedModel): string {
  return [fault, power_loss, depth && `at depth ${depth}`].filter(Boolean).join(" ");
}

/** What asks `explore` or `replay` for it. */
export function flagsOf(model: NamedModel): string[] {
  return [
    ...["--fault", isCrash(model) ? "kill" : model.fault],
    ...model.power_loss ? ["--power-loss", model.power_loss] : [],
    ...model.depth ? ["--depth", "2"] : [],
  ];
}
