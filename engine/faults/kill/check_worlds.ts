// Runs the check on each distinct world that a kill can leave.
import type { Bytes } from "../../../ffi/bytes.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import type { Journal } from "../../journal/journal.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import { checkSeries, type Series, type Verdicts } from "../../judge/checks/check_series.ts";
import { WindowLog } from "../../judge/rules/windows.ts";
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
  const standIns = await slicer.run(findStandIns(journal, await Fingerprint.from(journal.start), !checks.reruns, only));
  const verdicts: Verdicts = new Map(checks.reruns ? [] : [[START, []]]), log = new WindowLog();
  const numbers = [...new Set(standIns.values())].filter((point) => point !== START);
  const series: Series = { journal, numbers, open: () => openWorlds(journal), pointOf: (point) => point };
  const cutShort = await checkSeries(checks, series, verdicts).then(() => undefined, asRefusalOrThrow);
  const judged = [...standIns].filter(([, standIn]) => verdicts.has(standIn));
  for (const [point, standIn] of judged) for (const violation of verdicts.get(standIn)!) log.add(violation, point);
  return { windows: log.windows(), explored: judged.length, distinctWorlds: cutShort ? 0 : verdicts.size, cutShort };
}

function openWorlds(journal: Journal): ReturnType<Series["open"]> {
  const cursor = new WorldCursor(journal);
  const moveTo = (point: number): Set<Bytes> => {
    const changed = new Set<Bytes>();
    while (cursor.point < point) {
      const { paths, restamped } = cursor.advance()!;
      for (const path of [...paths, ...restamped]) changed.add(path);
    }
    return changed;
  };
  return { world: cursor.world, moveTo };
}

/** For each point, the first whose world is the same. */
function* findStandIns(
  journal: Journal,
  fingerprint: Fingerprint,
  isStartJudged: boolean,
  only?: number[],
): Interruptible<Map<number, number>> {
  const firstPoints = new Map<bigint, number>(isStartJudged ? [[fingerprint.value, START]] : []);
  const cursor = new WorldCursor(journal), standIns = new Map<number, number>();
  for (let change; (change = cursor.advance()); yield) {
    fingerprint.update(cursor.world, change);
    if (only && !only.includes(cursor.point)) continue;
    if (!firstPoints.has(fingerprint.value)) firstPoints.set(fingerprint.value, cursor.point);
    standIns.set(cursor.point, firstPoints.get(fingerprint.value)!);
  }
  return standIns;
}
