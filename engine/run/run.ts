// `sideeye run`: built-in atomicity over whatever a real command changes, with no define.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { withHelper } from "../../ffi/helper.ts";
import { warnOfTornWrites } from "../conclude.ts";
import { judgeJournal, touchedPaths } from "../judge/built_in.ts";
import { refuseBlindSpots } from "../judge/doubts.ts";
import { findingAt } from "../judge/finding.ts";
import { Rulebook } from "../judge/rulebook.ts";
import { countWorlds } from "../judge/windows.ts";
import { refuseOtherPlatforms } from "../lab.ts";
import { commandLine } from "../launcher.ts";
import type { Options } from "../options.ts";
import { Pace } from "../pace.ts";
import { below, isWithin, resolve } from "../paths.ts";
import { baselinePoint, type Recording } from "../record/journal.ts";
import { type Ending, messageOf, Refusal } from "../refusal.ts";
import { exhibitOf, type ShowPath } from "../report/exhibit.ts";
import { Facts } from "../report/facts.ts";
import { buildReport, type Conclusion, conclusionOf, withWarnings } from "../report/report.ts";
import type { Report } from "../report/schema.ts";
import { mapWorlds } from "../report/world_map.ts";
import { makeWorkDirectory, realPath, workPath } from "../state/places.ts";
import { Spool } from "../state/stores.ts";
import { some } from "../words.ts";
import { withoutIntermediateVersions } from "./intermediate_versions.ts";
import { type Origin, saveDefine } from "./saved_define.ts";
import { territoryOf } from "./territory.ts";
import { watch, type Watched, type WatchPlan } from "./watch.ts";

export interface RunOptions extends Pick<Options, "work" | "launcher" | "onWorlds">, Pick<WatchPlan, "onStarted"> {
  /** Judge only the files under this directory. */
  state?: string;
  /** Paths to leave unjudged, relative to the state or else to the working directory. */
  scratch?: string[];
}

interface Run {
  facts: Facts;
  options: RunOptions;
  origin: Omit<Origin, "touched">;
  /** Subjects are spelt from here. */
  top: string;
  show: ShowPath;
}

/** The directories above a changed file are in the trees only to hold it. */
class TouchedRulebook extends Rulebook {
  constructor({ start, final }: Recording, scratch: string[], readonly touched: ReadonlySet<Bytes>) {
    super(start, final, { scratch, judgesCreated: true });
  }

  override isJudged(path: Bytes): boolean {
    return this.touched.has(path) && super.isJudged(path);
  }
}

/** The process should exit soon after: a daemon that the command left is only then let go for good. */
export async function run(argv: string[], options: RunOptions = {}): Promise<Report> {
  const facts = new Facts({ observe: "supervised" }),
    cwd = Deno.cwd(),
    top = realPath(options.state ?? cwd),
    topBytes = fromText(top);
  const show = (path: Bytes): string =>
    toText(isWithin(`/${path}`, topBytes) ? below(topBytes, `/${path}`) || "." : `/${path}`);
  let ending: Ending | undefined;
  const finish = (conclusion: Conclusion): Report => {
    const command = { state: top, command_cwd: cwd, command_exit_code: ending?.code, command_signal: ending?.signal };
    const report = buildReport(facts, { ...command, scratch: options.scratch, ...conclusion }, show);
    report.not_tested.push(
      options.state ? `files outside the state: only "${top}" was judged` : "files in temporary and cache directories",
    );
    return withWarnings(report, facts);
  };
  try {
    refuseOtherPlatforms();
    const work = workPath(options.work),
      scratch = (options.scratch ?? []).map((path) => below("/", resolve(top, path)));
    makeWorkDirectory(work);
    return await withHelper(async ({ keeper: keeperPath }) => {
      const spool = Spool.temporary(work), territory = territoryOf(cwd, options.state && top);
      try {
        const watched = await watch({
          argv,
          territory,
          keeperPath,
          spool,
          onStarted: options.onStarted,
          onEnded: (how) => ending = how,
        });
        return finish(
          await judge(watched, { facts, options, origin: { argv, cwd, scratch, work }, top, show }).catch(conclusionOf),
        );
      } finally {
        spool.close();
      }
    });
  } catch (error) {
    return finish(conclusionOf(error));
  }
}

async function judge(watched: Watched, run: Run): Promise<Conclusion> {
  const { recording } = watched, { facts, show } = run, pace = new Pace();
  const touched = await pace.run(touchedPaths(recording)),
    rulebook = new TouchedRulebook(recording, run.origin.scratch, touched);
  const all = await pace.run(judgeJournal(recording, rulebook, touched));
  const { windows, paths: replacedTwice } = withoutIntermediateVersions(
    recording,
    all.filter(({ rule }) => rule !== "partial"),
  );
  Object.assign(facts, { recording, isReconciled: true, rulebook, touched, windows } satisfies Partial<Facts>);
  facts.explored = recording.calls.length ? baselinePoint(recording) : 0;
  facts.violations = countWorlds(windows);

  const note = (what: string, paths: Bytes[]): void =>
    void (paths.length && facts.warn(`${what}: ${some([...new Set(paths)].map(show))}`));
  note(
    "New and not written atomically, so a kill can leave it incomplete",
    all.flatMap(({ rule, subject }) => rule === "partial" ? subject! : []),
  );
  note("Replaced more than once, each time by rename, so a kill can leave a whole intermediate version", replacedTwice);
  if (recording.survivors.length) {
    facts.warn(`Left running, detached and no longer watched: ${some(recording.survivors)}`);
  }
  await warnOfTornWrites(facts, recording, rulebook, pace, show);
  run.options.onWorlds?.({ ...await pace.run(mapWorlds(recording, rulebook, show)), root: run.top });

  if (windows.length) {
    if (watched.blindSpot) facts.warn(watched.blindSpot.message);
    const earliest = await exhibitOf(findingAt(recording, windows, windows[0].first)!, { kills: 0, attempts: 0 }, show);
    return { verdict: "FAIL", earliest, ...offerDefine(watched, run) };
  }
  if (watched.blindSpot) throw watched.blindSpot;
  refuseBlindSpots(recording, rulebook, show);
  if (![...touched].some((path) => rulebook.isJudged(path))) throw nothingJudged(recording, touched, run);
  return { verdict: "PASS" };
}

function offerDefine(watched: Watched, { facts, options, origin }: Run): Partial<Report> {
  try {
    const saved = saveDefine(watched, { ...origin, touched: facts.touched });
    if ("path" in saved) {
      return { saved_define: saved.path, explore: commandLine(["explore", "--config", saved.path], options) };
    }
    facts.warn(`No define was saved, since ${saved.obstacle}. To write one: sideeye init --state DIR -- CMD`);
  } catch (error) {
    facts.warn(`No define could be saved: ${messageOf(error)}`);
  }
  return {};
}

function nothingJudged({ outsideWrites }: Recording, touched: ReadonlySet<Bytes>, { show, options }: Run): Refusal {
  const outside = outsideWrites.length > 0 &&
    `It wrote to ${some(outsideWrites.map(toText))}, ${
        options.state ? "outside --state" : "in temporary or cache directories"
      }: ` +
      "to judge that, name its directory with --state.";
  const inside = touched.size > 0 &&
    `It only created or removed ${
      some([...touched].map(show))
    }. Run it where the file already exists, to see how it replaces one.`;
  return new Refusal(
    "nothing_could_fail",
    "The command changed no judged file that exists both before and after it, so nothing could fail",
    [inside, outside].filter(Boolean).join(" ") || "It wrote no file. Give it something to change.",
  );
}
