// `sideeye run`: built-in atomicity over whatever a real command changes, with no define.
import { type Bytes, fromText, toText } from "../../../ffi/bytes.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { ownEnvironment } from "../../../ffi/process.ts";
import { patternsFromRoot } from "../../define/scratch.ts";
import { refuseBadOptions } from "../../define/settings.ts";
import { crashModelFor } from "../../faults/table.ts";
import type { Recording } from "../../journal/journal.ts";
import { pathFilterFor } from "../../record/watch/path_filter.ts";
import { watch, type WatchPlan } from "../../record/watch/watch.ts";
import { buildReport, conclusionOf, withAftermath } from "../../report/report.ts";
import type { Report } from "../../report/schema.ts";
import { withHooks } from "../../site/runtimes/hooks.ts";
import { Spool } from "../../state/disk/stores.ts";
import { below, isWithin } from "../../support/paths.ts";
import { lstatIfPresent, makeWorkDirectory, realPath, workPath } from "../../support/places.ts";
import { refuseWatchingElsewhere } from "../../support/platform.ts";
import { type Ending, Refusal } from "../../support/refusal.ts";
import { Warnings } from "../../support/warnings.ts";
import type { Options } from "../options.ts";
import type { Outcome } from "../report_on.ts";
import { claimDefineDirectory } from "./committed/directory.ts";
import { judgeWatched } from "./verdict.ts";

export interface RunOptions
  extends
    Pick<Options, "work" | "launcher" | "onWorlds" | "onExcerpt" | "powerLoss" | "maxStates" | "noHooks">,
    Pick<WatchPlan, "onStarted"> {
  /** Judge only the files under this directory. */
  state?: string;
  /** Write a define to commit in this directory, which must be absent or empty. */
  saveDefine?: string;
  /** Paths or globs to leave unjudged, relative to the state or else to the working directory. */
  scratch?: string[];
}

/** The process should exit soon after: a daemon that the command left is only then let go for good. */
export async function run(argv: string[], options: RunOptions = {}): Promise<Report> {
  const warnings = new Warnings(),
    cwd = Deno.cwd(),
    top = realPath(options.state ?? cwd),
    topBytes = fromText(top);
  const show = (path: Bytes): string =>
    toText(isWithin(`/${path}`, topBytes) ? below(topBytes, `/${path}`) || "." : `/${path}`);
  let ending: Ending | undefined;
  const finish = ({ conclusion, account }: Outcome, recording?: Recording): Report => {
    const known = {
      models: [crashModelFor(options)],
      recording,
      isReconciled: recording !== undefined,
      show,
      ...account,
    };
    const command = { state: top, command_cwd: cwd, command_exit_code: ending?.code, command_signal: ending?.signal };
    const report = buildReport({ ...known, observe: "supervised" }, {
      ...command,
      scratch: options.scratch,
      judge: "data",
      ...conclusion,
    });
    report.not_tested.push(
      options.state ? `files outside the state: only "${top}" was judged` : "files in temporary and cache directories",
      "what a service wrote for the command: Sideeye sees only the processes that the command started",
    );
    return withAftermath(report, { warnings: warnings.all });
  };
  try {
    refuseWatchingElsewhere();
    refuseBadOptions(options);
    if (options.state !== undefined) refuseNonDirectory(top);
    const work = workPath(options.work),
      scratch = (options.scratch ?? []).flatMap((pattern) => patternsFromRoot(pattern, top));
    const defineDirectory = options.saveDefine === undefined ? undefined : claimDefineDirectory(options.saveDefine);
    makeWorkDirectory(work);
    return await withHelper(async (parts) => {
      const environment = options.noHooks ? ownEnvironment() : await withHooks(ownEnvironment(), parts);
      const spool = Spool.temporary(work), isJudgedPath = pathFilterFor(cwd, options.state && top);
      try {
        const watched = await watch({
          argv,
          isJudgedPath,
          environment,
          noHooks: options.noHooks,
          keeperPath: parts.keeper,
          spool,
          onStarted: options.onStarted,
          onEnded: (how) => ending = how,
        });
        const origin = { argv, cwd, scratch, work, defineDirectory, isNarrowed: options.state !== undefined };
        return finish(
          await judgeWatched(watched, { options, origin, top, show, warn: warnings.add }),
          watched.recording,
        );
      } finally {
        spool.close();
      }
    });
  } catch (error) {
    return finish({ conclusion: conclusionOf(error) });
  }
}

function refuseNonDirectory(state: string): void {
  if (lstatIfPresent(state)?.isDirectory) return;
  const message = `The command was not run: --state "${state}" is not a directory`;
  throw new Refusal("define_invalid", message, "Name the directory that holds the files to judge, or drop --state.");
}
