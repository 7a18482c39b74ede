// Runs the members of a suite, and announces each in their order.
import type { Options } from "../../../engine/api/options.ts";
import type { Report, Suite } from "../../../engine/report/schema.ts";
import { findMembers, type MemberKind } from "../../../engine/api/suite/members.ts";
import { membersOfShard, type Shard, suiteOf } from "../../../engine/api/suite/suite.ts";
import { type Arguments, UsageError } from "../../arguments/arguments.ts";
import { renderMemberLine } from "../../output/text/suite.ts";
import { outputsOf, runAndDeliver } from "./running.ts";

/** Returns the exit status. */
export async function runSuite(
  args: Arguments,
  paths: string[],
  kind: MemberKind,
  reportOn: (path: string, options: Options, clearProgress: () => void) => Promise<Report>,
): Promise<number> {
  const outputs = outputsOf(args), shard = shardOf(args);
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
      while (reports.has(sources[announced])) {
        outputs.text.write(renderMemberLine(reports.get(sources[announced++])!, sources, outputs.text));
      }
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
