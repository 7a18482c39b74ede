// After a FAIL: does the program's own recovery mend the crashed state? The verdict never depends on it.
import type { Tree } from "../../journal/tree/tree.ts";
import { didNotRun, type Ran } from "../../process/command.ts";
import { describeEnding } from "../../process/ending.ts";
import { lastWords } from "../../process/last_words.ts";
import { Refusal } from "../../support/refusal.ts";
import { type CheckRunner, violationOfCheck } from "./check_runner.ts";
import type { Circumstances } from "./circumstances.ts";

export interface Recovery {
  result: "pass" | "fail" | "unknown";
  seconds: number;
  detail: string;
}

export async function tryRecovery(
  checks: CheckRunner,
  crashed: Tree,
  stdout?: Uint8Array,
): Promise<Recovery | undefined> {
  const { define: { recovery }, state, commands, progress } = checks.setting;
  if (!recovery) return undefined;
  progress({ phase: "recovery" });
  const check = (circumstances: Circumstances): Promise<Ran> =>
    checks.runAsCheck("recovery check", recovery.check, circumstances);
  let seconds = 0;
  try {
    await checks.falsify("recovery check", check);
    state.show(crashed);
    const started = performance.now(), recovered = await commands.run("recovery command", recovery.command);
    seconds = Math.round(performance.now() - started) / 1000;
    // The check may have to start over from what the recovery left.
    await state.read(crashed);
    const checked = await check({ stdout }), failure = violationOfCheck(checked);
    const said = failure ? failure.lastLine : lastWords(checked.output);
    return {
      result: [recovered, checked].some(didNotRun) ? "unknown" : failure ? "fail" : "pass",
      seconds,
      detail: `The recovery command ${describeEnding(recovered.ending)}, and its check ${
        failure?.outcome ?? describeEnding(checked.ending)
      }${said ? `: ${said}` : ""}`,
    };
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === "parent_exited") throw error;
    return { result: "unknown", seconds, detail: error.message };
  }
}
