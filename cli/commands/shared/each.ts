// What explore and replay do with their paths: one gives a report, and several a suite.
import { keepHelperLoaded } from "../../../ffi/helper.ts";
import type { Options } from "../../../engine/api/options.ts";
import { resolve } from "../../../engine/support/paths.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { isDirectory, type MemberKind } from "../../../engine/api/suite/members.ts";
import type { Arguments } from "../../arguments/arguments.ts";
import { observed } from "../../support/observing.ts";
import { optionsOf, outputsOf, runAndDeliver } from "./running.ts";

/** Returns the exit status. */
export async function runEach(
  args: Arguments,
  paths: string[],
  kind: MemberKind,
  runOne: (path: string, options: Options) => Promise<Report>,
): Promise<number> {
  const reportOn = async (path: string, options: Options, clearProgress?: () => void): Promise<Report> => ({
    ...await observed((options) => runOne(path, options), options, clearProgress),
    source: resolve(path),
  });
  keepHelperLoaded();
  if (args.isForSuiteWorker) return await (await import("./suite_workers.ts")).serveMembers(optionsOf(args), reportOn);
  if (paths.length === 1 && !isDirectory(paths[0]) && !args.has("shard")) {
    return await runAndDeliver(
      args,
      outputsOf(args),
      (options, clearProgress) => reportOn(paths[0], options, clearProgress),
    );
  }
  return await (await import("./suite.ts")).runSuite(args, paths, kind, reportOn);
}
