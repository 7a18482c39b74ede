// The rest of this folder is loaded only where no first crash fails.
import type { FaultModel } from "../model/fault_model.ts";

/** `second` judges the recordings of the check. */
export function withSecondCrash(model: FaultModel, second: FaultModel): FaultModel {
  return {
    ...model,
    depth: 2,
    async judge(exploration, focus) {
      const first = await model.judge(exploration, focus);
      if (first.windows.length || first.cutShort || first.baseline) return first;
      return await (await import("./second_crash.ts")).judgeSecondCrashes(exploration, first, second, focus);
    },
  };
}
