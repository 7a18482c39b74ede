// Runs the check on each distinct world that a kill can leave.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import type { Journal } from "../../journal/journal.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import { checkSeries, type Series, type Verdicts } from "../../judge/checks/check_series.ts";
import { WindowLog } from "../../judge/rules/windows.ts";
import { getOrMake } from "../../support/maps.ts";
import { asRefusalOrThrow } from "../../support/refusal.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import type { Exploration, Judgement } from "../model/fault_model.ts";

/** Stands for the starting state, on which the check has passed already. */
const START = 0;

/** With `only`, the other points are passed over. */
export async function checkWorlds(
  { recording: journal, slicer }: Exploration,
  checks: CheckRunner,
  only?: number[],
): Promise<Pick<Judgement, "windows" | "explored" | "distinctWorlds" | "cutShort">> {
  const worlds = await slicer.run(listWorlds(journal, await Fingerprint.from(journal.start), !checks.reruns, only));
  const verdicts: Verdicts = new Map(checks.reruns ? [] : [[START, []]]), log = new WindowLog();
  const numbers = [...new Set(Array.from(worlds.values(), ({ standIn }) => standIn))].filter((one) => one !== START);
  const pointOf = (number: number): number => worlds.get(number)!.point;
  const series: Series = { journal, numbers, open: () => openWorlds(journal), pointOf };
  const cutShort = await checkSeries(checks, series, verdicts).then(() => undefined, asRefusalOrThrow);
  const judged = [...worlds.values()].filter(({ standIn }) => verdicts.has(standIn));
  for (const { point, early, standIn } of judged) {
    for (const violation of verdicts.get(standIn)!) {
      log.add(violation, point, point, { early, endsEarly: early !== undefined });
    }
  }
  const explored = new Set(judged.map(({ point }) => point)).size;
  return { windows: log.windows(), explored, distinctWorlds: cutShort ? 0 : verdicts.size, cutShort };
}

function openWorlds(journal: Journal): ReturnType<Series["open"]> {
  const cursor = new WorldCursor(journal, true);
  let reached = START;
  const moveTo = (number: number): Set<Bytes> => {
    const changed = new Set<Bytes>();
    for (; reached < number; reached++) {
      const { paths, restamped } = cursor.advance()!;
      for (const path of [...paths, ...restamped]) changed.add(path);
    }
    return changed;
  };
  return { world: cursor.world, moveTo };
}

/** By number, in order. `standIn` is the first world that is the same. */
function* listWorlds(
  journal: Journal,
  fingerprint: Fingerprint,
  isStartJudged: boolean,
  only?: number[],
): Interruptible<Map<number, { point: number; early?: number; standIn: number }>> {
  const firsts = new Map<bigint, number>(isStartJudged ? [[fingerprint.value, START]] : []);
  const cursor = new WorldCursor(journal, true), worlds = new Map();
  for (let change, number = START + 1; (change = cursor.advance()); number++, yield) {
    const { world, point, early } = cursor;
    fingerprint.update(world, change);
    if (only && !only.includes(point)) continue;
    worlds.set(number, { point, early, standIn: getOrMake(firsts, fingerprint.value, () => number) });
  }
  return worlds;
}
