import { run } from "../../engine/api/run/run.ts";
import { TERMINAL_SIGNALS, type TerminalSignal } from "../../engine/record/foreground.ts";
import type { Arguments } from "../arguments/arguments.ts";
import { printedLauncher } from "../support/launcher.ts";
import { whenObserving } from "../support/observing.ts";
import { Outputs } from "../output/outputs.ts";
import { exactly } from "../arguments/raw_arguments.ts";
import { powerOptionsOf } from "./shared/running.ts";
import { listenFor } from "../support/signals.ts";
import { stderr } from "../support/terminal.ts";

export async function main(args: Arguments): Promise<number> {
  const outputs = new Outputs((flag) => args.one(flag), stderr);
  const argv = exactly(args.operands), start = performance.now();
  const report = await run(argv, {
    state: args.one("state"),
    scratch: args.all("scratch"),
    saveDefine: args.one("save-define"),
    ...powerOptionsOf(args),
    work: args.one("work"),
    noHooks: args.has("no-hooks"),
    launcher: printedLauncher,
    onExcerpt: outputs.onExcerpt,
    // Only now, so that the command has inherited these signals as the user left them.
    onStarted: (relay) => listenFor(Object.keys(TERMINAL_SIGNALS) as TerminalSignal[], relay),
  });
  const durationMs = performance.now() - start, status = await outputs.deliver(report);
  await whenObserving(async (store) =>
    await (await import("../../engine/shadow/observer/observer.ts")).observeRun(store, report, argv, durationMs)
  );
  return status;
}
