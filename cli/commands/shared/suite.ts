// What explore and replay do with their paths: one gives a report, and several a suite.
import { keepHelperLoaded } from "../../../ffi/helper.ts";
import type { Options } from "../../../engine/api/options.ts";
import { resolve } from "../../../engine/support/paths.ts";
import type { Report, Suite } from "../../../engine/report/schema.ts";
import { findMembers, isDirectory, type MemberKind } from "../../../engine/api/suite/members.ts";
import { membersOfShard, type Shard, suiteOf } from "../../../engine/api/suite/suite.ts";
import { type Arguments, UsageError } from "../../arguments/arguments.ts";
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
  const outputs = outputsOf(args), shard = shardOf(args);
  if (paths.length === 1 && !isDirectory(paths[0]) && !shard) {
    return await runAndDeliver(args, outputs, (options, clearProgress) => reportOn(paths[0], options, clearProgress));
  }
  const forOne = ["html", "save-case"].find((flag) => args.has(flag));
  if (forOne) throw new UsageError(`--${forOne} is for one ${kind.noun}, not a suite`, "Run that one by itself.");
  const { members: all, passedOver } = findMembers(paths, kind);
  const members = shard ? await membersOfShard(all, shard) : all;
  const selection = {
    shard: shard && { ...shard, members_in_all: all.length },
    passed_over: passedOver.length ? passedOver : undefined,
  };
  const sources = members.map(({ path }) => path), reports = new Map<string, Report>();
  let announced = 0;
  const runAll = async (options: Options, clearProgress: () => void): Promise<Suite> => {
    const onReport = (path: string, report: Report, seconds: number): void => {
      reports.set(path, report);
      outputs.noteDuration(report, seconds);
      clearProgress();
      while (reports.has(sources[announced])) outputs.announce(reports.get(sources[announced++])!, sources);
    };
    let untold: Map<string, string[]> | undefined;
    // A worker's parent is not the one that --stop-when-orphaned means.
    if (options.jobs! > 1 && !options.stopWhenOrphaned) {
      const groups = (await import("../../../engine/api/suite/side_by_side.ts")).independentGroups(sources, kind);
      if (groups.length > 1) {
        untold = await (await import("./suite_workers.ts")).runInWorkers(groups, options, onReport);
      }
    }
    for (const path of sources.filter((path) => !reports.has(path))) {
      options.signal?.throwIfAborted();
      const start = performance.now(),
        report = await reportOn(path, options, clearProgress),
        earlier = untold?.get(path);
      if (earlier?.length) report.warnings = [...new Set([...earlier, ...report.warnings ?? []])];
      onReport(path, report, (performance.now() - start) / 1000);
    }
    return suiteOf(sources.map((path) => reports.get(path)!), selection);
  };
  const whenStopped = (stop: Report): Suite =>
    suiteOf(
      sources.flatMap((source, index) => reports.get(source) ?? (index === announced ? { ...stop, source } : [])),
      selection,
    );
  return await runAndDeliver(args, outputs, runAll, whenStopped);
}

function shardOf(args: Arguments): Shard | undefined {
  const text = args.one("shard");
  if (text === undefined) return undefined;
  const [, index, count] = (/^(\d{1,9})\/(\d{1,9})$/.exec(text) ?? []).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new UsageError(`--shard takes I/N, with I from 1 to N, not "${text}"`, "For the first of four, write 1/4.");
}
