// A model of the disk turns one journal into the worlds of every power cut. The rest of this folder is loaded late.
import type { PersistenceModel } from "../../define/persistence_models.ts";
import { count } from "../../support/words.ts";
import { type FaultModel, promisedBy } from "../model/fault_model.ts";

export function powerLossUnder(model: PersistenceModel): FaultModel {
  return {
    name: "power-loss",
    fields: { crash_model: "power-loss", strategy: "journal", persistence_model: model },
    leavesOut: [
      "concurrent processes",
      "states outside the sample",
      `what the ${model} model leaves out: garbage bytes, tears inside a block, lost permissions, ` +
      `failed syncs, ${model === "ext4" ? "fast_commit" : "a rename that lands by halves"}, disks that ignore flushes`,
    ],
    leavesOutOf: (_, define) =>
      define?.marker !== undefined || define?.invariants.includes("durable") ? [] : [
        'that a finished change lasts: the old state counts as good (explore with a marker, or invariant = ["durable"])',
      ],
    describeMarker: (point, journal) =>
      `printed at crash point ${point}; each state after it is held to ${promisedBy(journal)}`,
    describeFailures: (points) => `at ${count(points, "crash point")}`,
    describeSample: (explored) =>
      `${model === "ext4" ? "ext4 (data=ordered, delalloc, auto_da_alloc)" : model}; a sample of ${
        count(explored, "state")
      }, built from that model and not produced by a kill`,
    judge: async (exploration, focus) =>
      await (await import("./judgement.ts")).PowerLossJudgement.of(exploration, model, focus),
  };
}
