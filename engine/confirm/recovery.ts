// After a FAIL: does the program's own recovery mend the crashed state? The verdict never depends on it.
import { describeEnding, lastLines } from "../commands/ending.ts";
import { didNotRun, type Ran } from "../commands/runner.ts";
import type { Examiner } from "../judge/examiner.ts";
import type { Lab } from "../lab.ts";
import { Refusal } from "../refusal.ts";
import type { Exhibit } from "../report/schema.ts";
import type { Tree } from "../tree/tree.ts";

export async function tryRecovery(lab: Lab, crashed: Tree, examiner: Examiner): Promise<Exhibit["recovery"]> {
  const { recovery } = lab.define;
  if (!recovery) return undefined;
  lab.progress({ phase: "recovery" });
  const check = (): Promise<Ran> => lab.commands.run("recovery check", recovery.check);
  let seconds = 0;
  try {
    await examiner.falsify("recovery check", check);
    lab.state.show(crashed);
    const started = performance.now(), recovered = await lab.commands.run("recovery command", recovery.command);
    seconds = Math.round(performance.now() - started) / 1000;
    // The check may have to start over from what the recovery left.
    await lab.state.read(crashed);
    const checked = await check(), said = lastLines(checked.output, 1).map((line) => `: ${line}`).join("");
    return {
      result: [recovered, checked].some(didNotRun) ? "unknown" : checked.ending.code === 0 ? "pass" : "fail",
      seconds,
      detail: `The recovery command ${describeEnding(recovered.ending)}, and its check ${
        describeEnding(checked.ending)
      }${said}`,
    };
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === "parent_exited") throw error;
    return { result: "unknown", seconds, detail: error.message };
  }
}
