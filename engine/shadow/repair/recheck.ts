// Explores a card's define at the head, since only that can resolve it.
import { loadConfig } from "../../define/config.ts";
import type { Define } from "../../define/define.ts";
import type { Case } from "../../report/cases/schema.ts";
import { restoreDefine } from "../../report/cases/stored_define.ts";
import type { Verdict } from "../../report/schema.ts";
import { isWithin } from "../../support/paths.ts";
import { lstatIfPresent, realPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import { tryGit } from "../git/git.ts";
import { caseOfCard } from "../observer/case.ts";
import { observeVerdict } from "../observer/observer.ts";
import type { Card } from "../store/cards.ts";
import type { Store } from "../store/store.ts";
import { type JobOptions, withJob } from "./job.ts";
import { showsFinding } from "./reproduce.ts";
import { Source } from "./source.ts";
import { StepRunner } from "./step_runner.ts";
import { Stop } from "./stop.ts";

type Rechecked = Verdict | "gone" | "not-reproduced";

/**
 * "gone" is for a config that no longer exists, and "not-reproduced" for a bug that the sandbox cannot show at all. Then,
 * and where there is no report, nothing is recorded.
 */
export async function recheck(store: Store, card: Card, commit: string, options: JobOptions): Promise<Rechecked> {
  const saved = await caseOfCard(store, card);
  const { value } = await withJob(store, card, "repair", options, async (job) => {
    const copy = await (await Source.fetch(store.repository.top, commit, job.directory)).copy();
    const runner = new StepRunner(job, store.settings, saved);
    try {
      const define = defineIn(copy, saved);
      if (typeof define === "string") return define;
      await runner.build("build", copy, "error");
      const started = performance.now();
      const { report, saved: found } = await runner.probe("exploration", copy, "error", { usesConfig: true });
      const durationMs = performance.now() - started, revision = { commit, dirty: false };
      const isExpected = showsFinding(report, saved) || (report.verdict === "PASS" && card.state === "resolved");
      if (!isExpected && report.verdict !== "SETUP_ERROR" && !await reproduces(store, card, runner)) {
        return "not-reproduced";
      }
      const onlyFor = card.fingerprint;
      await observeVerdict(store, { report, define, durationMs, revision, top: copy, saved: found, onlyFor });
      return report.verdict;
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      if (error.outcome === "cancelled") throw new Refusal("environment", error.message, "Sweep again.");
      return error.outcome === "error" ? "SETUP_ERROR" : "UNKNOWN";
    }
  });
  return value;
}

/** A copy lacks whatever git does not track, so its verdict means nothing unless the finding's own commit fails there. */
async function reproduces({ repository }: Store, { basis, events }: Card, runner: StepRunner): Promise<boolean> {
  const last = events.findLast(({ kind, commit }) => kind === "reproduction" && commit === basis.commit);
  if (last?.outcome === "reproduced") return true;
  // After a rebase, git may have pruned it.
  if ((await tryGit(repository.top, ["cat-file", "-e", basis.commit!])).code) return false;
  const copy = await (await Source.fetch(repository.top, basis.commit!, runner.directory("basis"))).copy();
  try {
    await runner.build("build", copy, "error");
    return showsFinding((await runner.probe("reproduction", copy, "error")).report, runner.saved);
  } catch (error) {
    if (error instanceof Stop && error.outcome === "error") return false;
    throw error;
  }
}

/** Read before any command has run in the copy. */
function defineIn(copy: string, saved: Case): Define | "gone" | "SETUP_ERROR" {
  const stored = restoreDefine(saved.define, copy), { configPath } = stored;
  if (!configPath) return stored;
  if (!lstatIfPresent(configPath) || !isWithin(realPath(configPath), copy)) return "gone";
  try {
    const define = loadConfig(configPath);
    // Without a cwd of its own, a config runs its commands where the finding's did.
    return define.cwd === Deno.cwd() ? { ...define, cwd: stored.cwd } : define;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return "SETUP_ERROR";
  }
}
