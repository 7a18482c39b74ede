// Proves a finding the old way: the operation runs again and is really killed at that point.
import type { Bytes } from "../../../ffi/bytes.ts";
import { judgeTree } from "../../judge/rules/built_in.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import type { Finding, Kills } from "../model/finding.ts";
import { isBuiltIn, type Rulebook } from "../../judge/rules/rulebook.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { below, isWithin, join } from "../../support/paths.ts";
import type { Journal } from "../../journal/journal.ts";
import type { KillSwitch } from "../../record/recorder.ts";
import { Refusal } from "../../support/refusal.ts";
import { isSame } from "../../journal/tree/diff.ts";
import { killSwitchFor } from "./kill_switch.ts";

const MOST_ATTEMPTS = 5;

export interface Confirmation {
  /** Of the violation that the finding is reported for. */
  own: Kills;
  /** Of the check's failure in the same world. */
  check: Kills;
  /** How many of the runs reached the point at all. */
  landed: number;
}

export async function confirm(
  workspace: Workspace,
  finding: Finding,
  rulebook: Rulebook,
  checks: CheckRunner,
): Promise<Confirmation> {
  const { confirm: exactly } = workspace.options;
  let attempts = 0, landed = 0, ownKills = 0, checkKills = 0;
  const isEnough = (): boolean =>
    exactly === undefined
      ? attempts === MOST_ATTEMPTS || (ownKills > 0 && (!finding.check || checkKills > 0))
      : attempts === exactly;
  while (!isEnough()) {
    workspace.progress({ phase: "confirming", done: attempts++, total: exactly });
    try {
      // A random name can look like a chosen one. Once a run has missed the point, no new name is trusted.
      const killSwitch = killSwitchFor(finding, landed < attempts - 1);
      const result = await killOnce(workspace, finding, killSwitch, rulebook, checks);
      landed += +(result !== undefined);
      ownKills += +(result?.own ?? false);
      checkKills += +(result?.check ?? false);
    } catch (error) {
      // What the first run showed stands, whatever becomes of a later one.
      if (!(error instanceof Refusal) || error.reason === "parent_exited" || error.reason === "state_rewrite_failed") {
        throw error;
      }
      workspace.warn(`A run to confirm the failure was abandoned: ${error.message}`, "confirmation");
      if (error.reason === "child_timed_out") break;
    }
  }
  return { own: { kills: ownKills, attempts }, check: { kills: checkKills, attempts }, landed };
}

/** Returns what the kill reproduced, or undefined where the run never reached the point. */
async function killOnce(
  workspace: Workspace,
  finding: Finding,
  killSwitch: KillSwitch,
  rulebook: Rulebook,
  checks: CheckRunner,
): Promise<{ own: boolean; check: boolean } | undefined> {
  const killed = await workspace.recordAgain(killSwitch);
  if (!killed.wasKilled) return undefined;
  const { tree } = await workspace.state.read(killed.final), { rule, subject } = finding.window;
  const check = finding.check !== undefined && await checks.check() !== undefined;
  if (rule === "partial") {
    const found = tree.lookup(newNameOf(finding, killed));
    return { own: found !== undefined && !isSame(found, rulebook.after.lookup(subject!)!), check };
  }
  if (isBuiltIn(rule)) {
    const violations = judgeTree(tree, rulebook, killed.markerPoint !== undefined);
    return { own: violations.some((found) => found.rule === rule && found.subject === subject), check };
  }
  return { own: rule === "checker" ? check : await checks.rerun() !== undefined, check };
}

/** A created subject may have a random name. The call that put it there was the killed run's last, and has the new one. */
function newNameOf({ journal, point, window: { subject = "" } }: Finding, killed: Journal): Bytes {
  const [then, now] = [journal.calls[point - 2], killed.calls.at(-1)].map((call) => call?.to ?? call?.path);
  const path = join(journal.root, subject);
  if (!then || !now || !isWithin(path, then) || !isWithin(now, journal.root)) return subject;
  return join(below(journal.root, now), below(then, path));
}
