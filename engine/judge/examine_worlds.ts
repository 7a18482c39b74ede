// Puts each distinct world of a journal on disk, and runs the check on it.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Lab } from "../lab.ts";
import { baselinePoint, type Journal } from "../record/journal.ts";
import { isSmall, Stage } from "../state/stage.ts";
import { WorldCursor } from "../worlds/cursor.ts";
import { Fingerprint } from "../worlds/fingerprint.ts";
import type { Examiner } from "./examiner.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

/** A run that adds no more than this to a small state leaves every world quick to compare in full. */
const LITTLE = { names: 64, bytes: 1024 * 1024 };

/** With `only`, the other points are passed over. */
export async function examineWorlds(
  lab: Lab,
  journal: Journal,
  examiner: Examiner,
  only?: number[],
): Promise<Window[]> {
  const watches = !staysSmall(journal);
  return await pass(lab, journal, examiner, only, watches) ?? (await pass(lab, journal, examiner, only, false))!;
}

/** The first and last worlds do not tell: a run may fill a directory and empty it again. */
function staysSmall({ start, lead, calls }: Journal): boolean {
  let names = 0, bytes = 0;
  for (const effects of [lead, ...calls.map((call) => call.effects)]) {
    for (const effect of effects) {
      if (effect.type === "name" && effect.inode !== undefined) names++;
      else if (effect.type === "write") bytes += effect.extent.length;
      else if (effect.type === "create") bytes += effect.content?.size ?? 0;
    }
    if (names > LITTLE.names || bytes > LITTLE.bytes) return false;
  }
  return isSmall(start);
}

/** Returns undefined where a check changed something unnoticed, so that its verdicts cannot be trusted. */
async function pass(
  lab: Lab,
  journal: Journal,
  examiner: Examiner,
  only: number[] | undefined,
  watches: boolean,
): Promise<Window[] | undefined> {
  const cursor = new WorldCursor(journal), fingerprint = await Fingerprint.from(journal.start);
  const stage = new Stage(lab.state, watches), log = new WindowLog(), total = baselinePoint(journal);
  // The check has passed on the starting state already.
  const verdicts = new Map<bigint, Violation[]>(examiner.reruns ? [] : [[fingerprint.value, []]]);
  let unshown = new Set<Bytes>();
  const show = (): void => {
    stage.show(cursor.world, unshown);
    unshown = new Set();
  };
  lab.facts.explored = 0;
  try {
    for (let change; (change = cursor.advance());) {
      const { point, world } = cursor;
      fingerprint.update(world, change);
      for (const path of [...change.paths, ...change.restamped]) unshown.add(path);
      const isWanted = !only || only.includes(point);
      if (isWanted && !verdicts.has(fingerprint.value)) {
        lab.progress({ phase: "judging", done: point - 1, total });
        show();
        verdicts.set(fingerprint.value, await examiner.examine(show));
      }
      const violations = isWanted ? verdicts.get(fingerprint.value)! : [];
      for (const rule of ["checker", "stuck"]) log.set(rule, point, violations.find((found) => found.rule === rule));
      if (isWanted) lab.facts.explored++;
      if (lab.setting.pace.isDue) await lab.setting.pace.pause();
    }
    lab.facts.distinctWorlds = verdicts.size;
    return stage.missedAChange(cursor.world, unshown) ? undefined : log.close(total);
  } finally {
    stage.close();
  }
}
