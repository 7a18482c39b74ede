// Runs the check on each distinct world that a kill can leave.
import type { Bytes } from "../../../ffi/bytes.ts";
import { type Position, WorldCursor } from "../../journal/cursor.ts";
import { Fingerprint } from "../../journal/fingerprint.ts";
import { type Journal, type Recording, worldAt } from "../../journal/journal.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import type { Circumstances } from "../../judge/checks/circumstances.ts";
import { checkSeries, type Series, type Verdicts } from "../../judge/checks/check_series.ts";
import { edgesOf, WindowLog } from "../../judge/rules/windows.ts";
import { getOrMake } from "../../support/maps.ts";
import { asRefusalOrThrow, type Refusal } from "../../support/refusal.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { type Crash, type Exploration, type Judgement, lastStepFinder } from "../model/fault_model.ts";

/** Stands for the starting state, on which the check has passed already. */
const START = 0;

interface World {
  number: number;
  point: number;
  early?: number;
  position?: Position;
  /** The number of the first world that has the same files. */
  state: number;
  outputSize: number;
}

/** With `only`, the other points are passed over. */
export async function checkWorlds(
  { recording: journal, slicer, circumstances }: Exploration,
  checks: CheckRunner,
  only?: number[],
): Promise<Pick<Judgement, "windows" | "explored" | "distinctWorlds" | "cutShort">> {
  const worlds = await slicer.run(listWorlds(journal, await Fingerprint.from(journal.start), only));
  const verdicts: Verdicts = new Map(checks.reruns ? [] : [[START, []]]), log = new WindowLog();
  const series: Omit<Series, "numbers"> = {
    journal,
    open: () => openWorlds(journal),
    pointOf: (number) => worlds.get(number)!.point,
    circumstancesOf: (number) => circumstances ?? circumstancesOf(journal, worlds.get(number)!),
  };
  let standIns: Map<World, number>, cutShort: Refusal | undefined, readsOutput: boolean;
  // A check may turn out to read the output only in some state.
  do {
    standIns = standInsOf(worlds.values(), !checks.reruns, readsOutput = checks.readsOutput);
    const numbers = [...new Set(standIns.values())].filter((number) => !verdicts.has(number));
    cutShort = await checkSeries(checks, { ...series, numbers }, verdicts).then(() => undefined, asRefusalOrThrow);
  } while (!cutShort && readsOutput !== checks.readsOutput);
  const judged = [...standIns].filter(([, standIn]) => verdicts.has(standIn));
  for (const [{ point, early, position }, standIn] of judged) {
    for (const violation of verdicts.get(standIn)!) {
      log.add(violation, point, point, edgesOf(early, position));
    }
  }
  const explored = new Set(judged.map(([{ point, position }]) => position?.ordinal ?? point)).size;
  return { windows: log.windows(), explored, distinctWorlds: cutShort ? 0 : verdicts.size, cutShort };
}

/** The distinct worlds. That of the whole run is one, since a kill can come after the last call. */
export async function listCrashes({ recording: journal, slicer, checks }: Exploration): Promise<Crash[]> {
  const worlds = await slicer.run(listWorlds(journal, await Fingerprint.from(journal.start)));
  const standIns = standInsOf(worlds.values(), false, checks!.readsOutput), lastStepBefore = lastStepFinder(journal);
  return [...worlds.values()].filter((world) => standIns.get(world) === world.number).map((world) => {
    const { point, early } = world, stores = world.position?.stores;
    return {
      point,
      call: lastStepBefore(point, stores),
      circumstances: circumstancesOf(journal, world),
      world: () => worldAt(journal, point, early),
      describe: () => Promise.resolve({ journal, point, early, stores }),
    };
  });
}

function circumstancesOf({ stdout }: Recording, { outputSize }: World): Circumstances {
  return { stdout: stdout?.subarray(0, outputSize) };
}

/** For each world, the number of the first that is the same to the check. */
function standInsOf(worlds: Iterable<World>, isStartJudged: boolean, readsOutput: boolean): Map<World, number> {
  const keyOf = (state: number, outputSize: number): string => `${state} ${readsOutput && outputSize}`;
  const firsts = new Map(isStartJudged ? [[keyOf(START, 0), START]] : []);
  return new Map(
    Array.from(worlds, (world) => [world, getOrMake(firsts, keyOf(world.state, world.outputSize), () => world.number)]),
  );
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

/** By number, in order. */
function* listWorlds(journal: Journal, fingerprint: Fingerprint, only?: number[]): Interruptible<Map<number, World>> {
  const firsts = new Map([[fingerprint.value, START]]), cursor = new WorldCursor(journal, true), worlds = new Map();
  for (let change, number = START + 1; (change = cursor.advance()); number++, yield) {
    const { world, point, early, position, outputSize } = cursor;
    fingerprint.update(world, change);
    if (only && !only.includes(point)) continue;
    worlds.set(number, {
      number,
      point,
      early,
      position,
      outputSize,
      state: getOrMake(firsts, fingerprint.value, () => number),
    });
  }
  return worlds;
}
