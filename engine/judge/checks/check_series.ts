// Puts worlds on disk one after another, and runs the check on each.
import type { Bytes } from "../../../ffi/bytes.ts";
import { effectsOf, type Journal } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { isSmall, WorldWriter } from "../../state/world_writer.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Violation } from "../rules/windows.ts";
import type { CheckRunner } from "./check_runner.ts";
import type { Circumstances } from "./circumstances.ts";
import { type CheckSlot, FAILS_ONLY_BESIDE_OTHERS, ownSlot, withCheckSlots } from "./check_slots.ts";

/** Worlds of one run, each known by a number. */
export interface Series {
  journal: Journal;
  /** Rising. */
  numbers: number[];
  /** `moveTo` changes `world` in place, and returns the paths at which it may differ. */
  open(): { world: Tree; moveTo(number: number): Iterable<Bytes> };
  pointOf(number: number): number;
  circumstancesOf(number: number): Circumstances;
}

export type Verdicts = Map<number, Violation[]>;

/** A run that adds no more than this to a small state leaves every world quick to compare in full. */
const LITTLE = { names: 64, bytes: 1024 * 1024 };

/** Adds to `verdicts` as it goes, so that they tell how far it came where it throws. */
export async function checkSeries(checks: CheckRunner, series: Series, verdicts: Verdicts): Promise<void> {
  const { journal, numbers } = series, runsBefore = checks.runs;
  if (!numbers.length) return;
  let wasSideBySide = false;
  const checkAll = (obstacle?: string): Promise<void> =>
    withCheckSlots(checks, journal, { name: "check", count: numbers.length, obstacle }, async (slots) => {
      checks.runs = runsBefore;
      for (const number of numbers) verdicts.delete(number);
      wasSideBySide = slots.length > 1;
      const pass = (watches: boolean): Promise<boolean> => checkIn(slots, { checks, series, verdicts, watches });
      if (!await pass(!staysSmall(journal))) await pass(false);
    });
  await checkAll();
  if (wasSideBySide && !await failAloneToo(checks, series, verdicts)) await checkAll(FAILS_ONLY_BESIDE_OTHERS);
}

/** Tries the first and the last of each stretch of worlds that failed. */
async function failAloneToo(checks: CheckRunner, series: Series, verdicts: Verdicts): Promise<boolean> {
  const hasFailed = series.numbers.map((number) => verdicts.get(number)!.length > 0), { runs } = checks;
  const numbers = series.numbers.filter((_, at) => hasFailed[at] && !(hasFailed[at - 1] && hasFailed[at + 1]));
  if (!numbers.length) return true;
  const alone: Verdicts = new Map();
  await checkIn([ownSlot(checks)], {
    checks,
    series: { ...series, numbers },
    verdicts: alone,
    watches: !staysSmall(series.journal),
  });
  checks.runs = runs;
  return numbers.every((number) => alone.get(number)!.length >= verdicts.get(number)!.length);
}

/** The first and last worlds do not tell: a run may fill a directory and empty it again. */
function staysSmall({ start, steps }: Journal): boolean {
  let names = 0, bytes = 0;
  for (const effect of effectsOf(steps)) {
    if (effect.type === "name" && effect.inode !== undefined) names++;
    else if (effect.type === "write") bytes += effect.extent.length;
    else if (effect.type === "create") bytes += effect.content?.size ?? 0;
    if (names > LITTLE.names || bytes > LITTLE.bytes) return false;
  }
  return isSmall(start);
}

interface Pass {
  checks: CheckRunner;
  series: Series;
  verdicts: Verdicts;
  watches: boolean;
}

/** Returns false where a check changed something unnoticed, so that the verdicts cannot be trusted. */
async function checkIn(slots: CheckSlot[], { checks, series, verdicts, watches }: Pass): Promise<boolean> {
  const { numbers } = series, failures: { number: number; error: unknown }[] = [];
  let taken = 0, done = 0;
  const work = async ({ directory, commands }: CheckSlot): Promise<boolean> => {
    const { world, moveTo } = series.open(), writer = new WorldWriter(directory, watches);
    let number: number | undefined;
    try {
      while (taken < numbers.length && !failures.length) {
        const changed = moveTo(number = numbers[taken++]), circumstances = series.circumstancesOf(number);
        checks.setting.progress({ phase: "judging", done, total: numbers.length });
        writer.show(world, changed);
        verdicts.set(number, await checks.judge(() => writer.show(world, []), commands, circumstances));
        done++;
      }
      return failures.length > 0 || number === undefined || !writer.missedAChange(world, []);
    } catch (error) {
      failures.push({ number: number ?? numbers[0], error });
      return false;
    } finally {
      writer.close();
    }
  };
  const results = await Promise.all(slots.map(work));
  if (!failures.length) return !results.includes(false);
  // What one job would have met first, and no more than it would have judged by then.
  const [first] = failures.sort((a, b) => a.number - b.number);
  for (const number of verdicts.keys()) if (number > first.number) verdicts.delete(number);
  if (!(first.error instanceof Refusal) || first.error.reason !== "child_timed_out") throw first.error;
  throw new Refusal(
    "child_timed_out",
    `In the world of point ${series.pointOf(first.number)}: ${first.error.message}`,
    "It ended in time on the clean state, so that world may make it hang. To count that as a failure, start it with timeout(1).",
  );
}
