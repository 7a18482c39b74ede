// One tool call, in a process of its own: the server must keep answering meanwhile.
import { refusalReport } from "../../engine/report/report.ts";
import { ownLauncher } from "../support/launcher.ts";
import { serve } from "../workers/serve.ts";
import type { Call, Document } from "./messages.ts";
import { TOOLS } from "./tools.ts";

export function work(): Promise<number> {
  return serve<Call, Document>(async ({ tool, args, settings }, options) => {
    const launcher = ownLauncher();
    // A client starts the server anywhere, so "where Sideeye was started" would mean nothing to a config.
    Deno.chdir(settings.root);
    return await TOOLS[tool].run(args, settings, { ...settings.options, launcher, ...options });
  }, refusalReport);
}
