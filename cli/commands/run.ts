import { run } from "../../engine/api/run/run.ts";
import { TERMINAL_SIGNALS, type TerminalSignal } from "../../engine/record/watch/watch.ts";
import type { Arguments } from "../arguments.ts";
import { printedLauncher } from "../launcher.ts";
import { whenObserving } from "../observing.ts";
import { Outputs } from "../outputs.ts";
import { exactly } from "../raw_arguments.ts";
import { powerOptionsOf } from "../running.ts";
import { listenFor } from "../signals.ts";
import { stderr } from "../terminal.ts";

export async function main(args: Arguments): Promise<number> {
  const outputs = new Outputs((flag) => args.one(flag), stderr);
  const argv = exactly(args.operands), start = performance.now();
  const report = await run(argv, {
    state: args.one("state"),
    scratch: args.all("scratch"),
    ...powerOptionsOf(args),
    work: args.one("work"),
    launcher: printedLauncher(),
    onWorlds: outputs.onWorlds,
    // Only now, so that the command has inherited these signals as the user left them.
    onStarted: (relay) => listenFor(Object.keys(TERMINAL_SIGNALS) as TerminalSignal[], relay),
  });
  const durationMs = performance.now() - start, status = await outputs.deliver(report);
  await whenObserving(async (store) =>
    await (await import("../../engine/shadow/observer.ts")).observeRun(store, report, argv, durationMs)
  );
  return status;
}
