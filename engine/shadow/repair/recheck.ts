// Explores a card's define at the head, since only that can resolve it.
import { restoreDefine } from "../../report/cases/stored_define.ts";
import type { Verdict } from "../../report/schema.ts";
import { tryGit } from "../git/git.ts";
import { caseOfCard } from "../observer/case.ts";
import { faultOf, resultUnder } from "../observer/failures.ts";
import { observeVerdict } from "../observer/observer.ts";
import type { Card } from "../store/cards.ts";
import type { Store } from "../store/store.ts";
import { defineIn } from "./config_in_copy.ts";
import { type Job, type JobOptions, withJob } from "./job.ts";
import { showsFinding } from "./reproduce.ts";
import { Source } from "./source.ts";
import { StepRunner } from "./step_runner.ts";
import { Stop } from "./stop.ts";

type Rechecked = Verdict | "gone" | "not-reproduced";

/**
 * "gone" is for a config that no longer exists, and "not-reproduced" for a bug that the sandbox cannot show at all. Then,
 * and where there is no report, no verdict is recorded.
 */
export async function recheck(store: Store, card: Card, commit: string, options: JobOptions): Promise<Rechecked> {
  const saved = await caseOfCard(store, card);
  const explore = async (job: Job): Promise<Rechecked> => {
    const copy = await (await Source.fetch(store.repository.top, commit, job.directory)).copy();
    const runner = new StepRunner(job, store.settings, saved);
    try {
      await runner.prepare(copy);
      const config = defineIn(copy, saved);
      if (typeof config === "string") return config;
      // The faults and the rival are the card's, whatever the config has come to name.
      const define = { ...config, rival: restoreDefine(saved.define, copy).rival };
      const probing = { faults: [faultOf(saved)], rival: saved.define.rival, usesConfig: true };
      await runner.build("build", copy, "error");
      const started = performance.now();
      const { report, cases } = await runner.probe("exploration", copy, "error", probing);
      const durationMs = performance.now() - started, revision = { commit, dirty: false };
      const verdict = resultUnder(report, faultOf(saved))?.verdict ?? report.verdict;
      const isExpected = showsFinding(report, saved) || (verdict === "PASS" && card.state === "resolved");
      if (!isExpected && report.verdict !== "SETUP_ERROR" && !await reproduces(store, card, runner)) {
        return "not-reproduced";
      }
      const onlyFor = card.fingerprint;
      await observeVerdict(store, { report, define, durationMs, revision, top: copy, cases, onlyFor });
      return verdict;
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      return error.outcome === "error" ? "SETUP_ERROR" : "UNKNOWN";
    }
  };
  return await withJob(store, card, "repair", options, explore, async (verdict) => {
    if (!options.stopper.signal.aborted) {
      await noteRecheck(store, card, commit, verdict === "gone" ? "invalidated" : verdict);
    }
    return verdict;
  });
}

export async function noteRecheck(store: Store, card: Card, commit: string, outcome: string): Promise<void> {
  const { fingerprint, basis: parent } = card;
  await store.append({ kind: "recheck", outcome, fingerprint, parent, commit, dirty: false });
}

/** A copy lacks whatever git does not track, so its verdict means nothing unless the finding's own commit fails there. */
async function reproduces(
  { repository }: Store,
  { basis, events }: Card,
  runner: StepRunner,
): Promise<boolean> {
  const last = events.findLast(({ kind, commit }) => kind === "reproduction" && commit === basis.commit);
  if (last?.outcome === "reproduced") return true;
  // After a rebase, git may have pruned it.
  if ((await tryGit(repository.top, ["cat-file", "-e", basis.commit!])).code) return false;
  const copy = await (await Source.fetch(repository.top, basis.commit!, runner.directory("basis"))).copy();
  try {
    await runner.build("build", copy, "error");
    const trying = { faults: [faultOf(runner.saved)], rival: runner.saved.define.rival };
    return showsFinding((await runner.probe("reproduction", copy, "error", trying)).report, runner.saved);
  } catch (error) {
    if (error instanceof Stop && error.outcome === "error") return false;
    throw error;
  }
}
