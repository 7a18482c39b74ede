// Proves a patch, on a copy that the repairer has never touched.
import { MOST_LISTED_PATHS } from "../../report/contract.ts";
import { isWithin } from "../../support/paths.ts";
import { count, some } from "../../support/words.ts";
import { faultOf, resultUnder } from "../observer/failures.ts";
import { nameOf } from "../store/fault_model.ts";
import { proveOtherFaults } from "./fault_proof.ts";
import { changedGuardedFile, type GuardedHashes } from "./guarded_hashes.ts";
import { revert, testFilesAmong } from "./own_tests.ts";
import type { Probe } from "./probe_protocol.ts";
import { notRun, passed, resultOfBuild } from "./receipt_draft.ts";
import { type Attempt, explanationOf, type Original, verdictOf } from "./reproduce.ts";
import { compareChanges } from "./same_change.ts";
import { Stop } from "./stop.ts";

/** Throws a Stop unless all holds. */
export async function verify(attempt: Attempt, original: Original, tree: string): Promise<void> {
  const { runner, source, receiptDraft } = attempt;
  const copy = await source.copy(tree), { guarded, probe: { crash } } = original;
  const refuseChange = async (hashes: GuardedHashes, when: string): Promise<void> => {
    const path = await changedGuardedFile(hashes, copy, guarded);
    if (path) throw new Stop("not-verified", `${when}, the guarded file "${path}" is not as it was`);
  };
  await receiptDraft.check("patched build", async () => {
    const hasBuild = await runner.build("patched build", copy, "not-verified");
    await refuseChange(original.built, hasBuild ? "After the patched build" : "With the patch");
    return resultOfBuild(hasBuild);
  });
  let patched!: Probe;
  await receiptDraft.check("exploration", async () => {
    patched = await runner.probe("exploration", copy, "not-verified", {
      ...original.trying,
      crash: crash === "kept" ? "judge" : undefined,
    });
    const { report } = patched;
    receiptDraft.timelines.after = patched.timeline;
    const [own] = receiptDraft.faults, result = resultUnder(report, faultOf(own));
    own.after = result?.verdict;
    await refuseChange(original.explored, "After the exploration");
    // Sideeye puts back what the operation changes, but the check has run on the changed file by then.
    const restored = [...original.explored.hashes.keys()].find((path) =>
      wasRestored(patched, `${runner.job.top}/${path}`) && !wasRestored(original.probe, `${runner.job.top}/${path}`)
    );
    if (restored) throw new Stop("not-verified", `The patched operation changes the guarded file "${restored}"`);
    if (own.after !== "PASS" || !report.crash_points) {
      const message = `With the patch the exploration gives ${verdictOf(report, result)}`;
      throw new Stop("not-verified", message, explanationOf(report, result));
    }
    await proveOtherFaults(attempt, original, copy);
    await refuseChange(original.explored, "After the exploration");
    const names = receiptDraft.faults.filter(({ after }) => after === "PASS").map(nameOf);
    return passed(`PASS at ${count(report.crash_points, "point")}, under ${names.join(", ")}`);
  });
  await receiptDraft.check("same change", async () => passed(await proveSameChange(attempt, original, patched)));
  await receiptDraft.check("check still strict", () => {
    if (crash === "too large") return notRun("The damaged state is too large to carry over");
    if (!crash) return notRun(guarded.define.check ? "The check did not fail before the patch" : "There is no check");
    if (patched.crash === "rejected") return passed("The check still fails on the state that the fault left");
    throw new Stop("not-verified", "With the patch, the check accepts the damaged state that it rejected before");
  });
  await receiptDraft.check("tests", async () => {
    if (!guarded.test) return notRun("repair.test is not set");
    await runner.run("test command", copy, "not-verified", { argv: guarded.test });
    const { tests, rules } = testFilesAmong(receiptDraft.patch!.files.map(({ path }) => path), guarded.test);
    if (!tests.length && !rules.length) return passed("repair.test exited 0");
    const second = await source.copy(tree), without = `without the patch's changes to ${some([...tests, ...rules])}`;
    await revert(source, second, tree, tests);
    await runner.build("build with the commit's tests", second, "not-verified");
    await revert(source, second, tree, rules);
    await runner.run(`test command ${without}`, second, "not-verified", { argv: guarded.test });
    return passed(`repair.test exited 0, also ${without}`);
  });
}

async function proveSameChange({ runner, source }: Attempt, original: Original, patched: Probe): Promise<string> {
  const { changes } = original.probe, paths = count(changes.length, "path");
  if (!compareChanges(changes, patched.changes).difference) return `The same bytes before and after, at ${paths}`;
  // Times and random ids differ with no patch at all, which only a second run of the original can show.
  const copy = await source.copy();
  await runner.build("second build", copy, "error");
  const again = await runner.probe("second reproduction", copy, "error", original.trying);
  const second = again.report.verdict === "FAIL" ? again.changes : changes;
  const { difference, sizedOnly } = compareChanges(changes, patched.changes, second);
  if (difference) throw new Stop("not-verified", difference);
  const like = `A like change at ${paths}`;
  if (sizedOnly === undefined) return `${like}: the same words, but for those that differ from run to run`;
  const limit = `"${sizedOnly}" differs from run to run and is no short text, so only its size compares`;
  if (original.guarded.test) return `${like}: ${limit}`;
  throw new Stop("not-verified", `${limit}. Set repair.test, to show that the operation still does its work`);
}

function wasRestored({ report }: Probe, path: string): boolean {
  const restored = report.restored_outside_state ?? [];
  return restored.length >= MOST_LISTED_PATHS || restored.some((one) => isWithin(path, one));
}
