// Runs the user's commands on what a run left. Most runs leave the old state or the new, and those are judged once.
import type { Recording } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import { accessOf, type Tree } from "../../journal/tree/tree.ts";
import type { CheckSlot } from "../../judge/checks/check_slots.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import type { Exploration } from "../model/fault_model.ts";
import type { Injecting } from "./injected_model.ts";

export interface End {
  world: Tree;
  hasClaimed: boolean;
  stdout?: Uint8Array;
  /** Where the world is still on disk, the run that left it. */
  leftBy?: Recording;
}

const known = new WeakMap<Exploration, Map<string, Violation[]>>();

export async function checkEnd(
  { recording, checks, shared }: Injecting,
  { directory, commands, copy }: CheckSlot,
  { world, hasClaimed, stdout, leftBy }: End,
): Promise<Violation[]> {
  if (!checks.isUsed) return [];
  const verdicts = known.get(shared) ?? new Map<string, Violation[]>();
  known.set(shared, verdicts);
  // The check may read what either run left outside.
  const dependsOnOutside = leftBy && [recording, leftBy].some(({ outsideWrites }) => outsideWrites.length);
  const isLike = (end: "start" | "final"): boolean =>
    !diffTrees(recording[end], world, (a, b) => accessOf(a) === accessOf(b)).length;
  const end = dependsOnOutside || checks.readsOutput ? undefined : (["start", "final"] as const).find(isLike),
    key = `${end} ${hasClaimed}`;
  if (end && verdicts.has(key)) return verdicts.get(key)!;
  const show = (): void => void directory.show(world, {});
  if (!leftBy) show();
  const violations = await checks.judge(show, commands, {
    stdout,
    variables: { SIDEEYE_ACKED: hasClaimed ? "1" : "0" },
  });
  // A failure beside other jobs may be their doing.
  if (end && !(copy && violations.length)) {
    // Another job may have judged the same end meanwhile.
    if (verdicts.has(key)) checks.discountRunsOf(commands);
    else checks.keepRunsOf(commands);
    verdicts.set(key, violations);
  }
  return violations;
}
