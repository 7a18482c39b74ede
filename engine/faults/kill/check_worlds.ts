// Runs the check on each distinct world that a kill can leave.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { baselinePoint, type Journal } from "../../journal/journal.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import { examineSeries, type Series, type Verdicts } from "../../judge/checks/check_series.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import { type Window, WindowLog } from "../../judge/rules/windows.ts";

/** Stands for the starting state, on which the check has passed already. */
const START = 0;

/** With `only`, the other points are passed over. */
export async function examineWorlds(
  workspace: Workspace,
  journal: Journal,
  checks: CheckRunner,
  only?: number[],
): Promise<Window[]> {
  const fingerprint = await Fingerprint.from(journal.start), total = baselinePoint(journal);
  const standIns = await workspace.setting.slicer.run(findStandIns(journal, fingerprint, !checks.reruns, only));
  const verdicts: Verdicts = new Map(checks.reruns ? [] : [[START, []]]);
  const series: Series = {
    journal,
    numbers: [...new Set(standIns.values())].filter((point) => point !== START),
    open: () => openWorlds(journal),
    pointOf: (point) => point,
  };
  try {
    await examineSeries(workspace, checks, series, verdicts);
  } finally {
    workspace.facts.explored = [...standIns.values()].filter((point) => verdicts.has(point)).length;
  }
  workspace.facts.distinctWorlds = verdicts.size;

  const log = new WindowLog();
  for (let point = 1; point <= total; point++) {
    const violations = verdicts.get(standIns.get(point) ?? -1) ?? [];
    for (const rule of ["checker", "stuck"]) log.set(rule, point, violations.find((found) => found.rule === rule));
  }
  return log.close(total);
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
