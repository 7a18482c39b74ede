// Puts each distinct world of a journal on disk, and runs the check on it.
import type { Bytes } from "../../ffi/bytes.ts";
import { RepeatedCommand } from "../commands/runner.ts";
import type { Lab } from "../lab.ts";
import type { Steps } from "../pace.ts";
import { baselinePoint, type Journal } from "../record/journal.ts";
import { Refusal } from "../refusal.ts";
import { isSmall, Stage } from "../state/stage.ts";
import { WorldCursor } from "../worlds/cursor.ts";
import { Fingerprint } from "../worlds/fingerprint.ts";
import type { Examiner } from "./examiner.ts";
import { type Desk, homeDesk, withDesks } from "./desks.ts";
import { type Violation, type Window, WindowLog } from "./windows.ts";

/** A run that adds no more than this to a small state leaves every world quick to compare in full. */
const LITTLE = { names: 64, bytes: 1024 * 1024 };
/** Stands for the starting state, on which the check has passed already. */
const START = 0;

/** With `only`, the other points are passed over. */
export async function examineWorlds(
  lab: Lab,
  journal: Journal,
  examiner: Examiner,
  only?: number[],
): Promise<Window[]> {
  const fingerprint = await Fingerprint.from(journal.start);
  const standIns = await lab.setting.pace.run(findStandIns(journal, fingerprint, !examiner.reruns, only));
  const points = [...new Set(standIns.values())].filter((point) => point !== START);
  const verdicts = new Map<number, Violation[]>(examiner.reruns ? [] : [[START, []]]);
  const examine = async (desks: Desk[], points: number[], verdicts: Map<number, Violation[]>): Promise<void> => {
    const pass = (watches: boolean): Promise<boolean> =>
      examineAt(desks, { lab, journal, examiner, points, verdicts, watches });
    if (!await pass(!staysSmall(journal))) await pass(false);
  };
  try {
    const checksBefore = lab.facts.checks, home = [homeDesk(lab)];
    const usedCopies = await withDesks(lab, journal, points.length, (desks) => examine(desks, points, verdicts));
    // A mounted copy is not quite the state, so the failures that decide the verdict are tried on the state itself.
    const failing = usedCopies ? points.filter((point) => verdicts.get(point)!.length) : [];
    const decisive = failing.filter((point, index) => index === 0 || point === standIns.get(baselinePoint(journal)));
    const checksAfter = lab.facts.checks, again = new Map<number, Violation[]>();
    if (decisive.length) await examine(home, decisive, again);
    lab.facts.checks = checksAfter;
    if (decisive.some((point) => again.get(point)!.length !== verdicts.get(point)!.length)) {
      lab.warn(
        "--jobs ran one check at a time, since the check fails on a mounted copy of a state where it passes on the state",
      );
      lab.facts.checks = checksBefore;
      await examine(home, points, verdicts);
    }
  } finally {
    lab.facts.explored = [...standIns.values()].filter((point) => verdicts.has(point)).length;
  }
  lab.facts.distinctWorlds = verdicts.size;

  const log = new WindowLog(), total = baselinePoint(journal);
  for (let point = 1; point <= total; point++) {
    const violations = verdicts.get(standIns.get(point) ?? -1) ?? [];
    for (const rule of ["checker", "stuck"]) log.set(rule, point, violations.find((found) => found.rule === rule));
  }
  return log.close(total);
}

/** For each point, the first whose world is the same. */
function* findStandIns(
  journal: Journal,
  fingerprint: Fingerprint,
  isStartJudged: boolean,
  only?: number[],
): Steps<Map<number, number>> {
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

interface Pass {
  lab: Lab;
  journal: Journal;
  examiner: Examiner;
  points: number[];
  verdicts: Map<number, Violation[]>;
  watches: boolean;
}

/** Returns false where a check changed something unnoticed, so that the verdicts cannot be trusted. */
async function examineAt(desks: Desk[], { lab, journal, examiner, points, verdicts, watches }: Pass): Promise<boolean> {
  const failures: { point: number; error: unknown }[] = [];
  let taken = 0, done = 0;
  const work = async ({ directory, setting }: Desk): Promise<boolean> => {
    const cursor = new WorldCursor(journal), stage = new Stage(directory, watches), unshown = new Set<Bytes>();
    const check = lab.define.check && new RepeatedCommand("check", lab.define.check, setting);
    const show = (): void => {
      stage.show(cursor.world, unshown);
      unshown.clear();
    };
    try {
      while (taken < points.length && !failures.length) {
        for (const point = points[taken++]; cursor.point < point;) {
          const { paths, restamped } = cursor.advance()!;
          for (const path of [...paths, ...restamped]) unshown.add(path);
        }
        lab.progress({ phase: "judging", done, total: points.length });
        show();
        verdicts.set(cursor.point, await examiner.examine(show, setting, check));
        done++;
      }
      return failures.length > 0 || cursor.point === 0 || !stage.missedAChange(cursor.world, unshown);
    } catch (error) {
      failures.push({ point: cursor.point, error });
      return false;
    } finally {
      check?.close();
      stage.close();
    }
  };
  const results = await Promise.all(desks.map(work));
  if (!failures.length) return !results.includes(false);
  // What one job would have met first, and no more than it would have judged by then.
  const [first] = failures.sort((a, b) => a.point - b.point);
  for (const point of verdicts.keys()) if (point > first.point) verdicts.delete(point);
  if (!(first.error instanceof Refusal) || first.error.reason !== "child_timed_out") throw first.error;
  throw new Refusal(
    "child_timed_out",
    `In the world of point ${first.point}: ${first.error.message}`,
    "It ended in time on the clean state, so that world may make it hang. To count that as a failure, start it with timeout(1).",
  );
}
