// Proves a finding: the operation runs again and is really killed at that point.
import type { Bytes } from "../../../ffi/bytes.ts";
import { acknowledgementsBy, callBefore, type Journal } from "../../journal/journal.ts";
import { isSame } from "../../journal/tree/diff.ts";
import { judgeTree } from "../../judge/rules/built_in.ts";
import { isBuiltIn } from "../../judge/rules/rulebook.ts";
import { below, isWithin, join } from "../../support/paths.ts";
import type { Exploration, Reproduction } from "../model/fault_model.ts";
import type { Finding } from "../model/finding.ts";
import { killSwitchFor } from "./kill_switch.ts";

/** A random name can look like a chosen one. Once a run has `missed` the point, no new name is trusted. */
export async function reproduceByKill(
  { recording, workspace, checks, policy }: Exploration,
  finding: Finding,
  missed: boolean,
): Promise<Reproduction | undefined> {
  const killed = await workspace!.operation.recordUntilKilled(killSwitchFor(finding, missed));
  if (!killed) return undefined;
  const { run, left } = killed, { rule, subject } = finding.window;
  const check = finding.check !== undefined && await checks!.check(undefined, { stdout: run.stdout }) !== undefined;
  if (rule === "partial") {
    const found = left.lookup(newNameOf(finding, run));
    return { own: found !== undefined && !isSame(found, policy.rulebook.after.lookup(subject!)!), check };
  }
  if (!isBuiltIn(rule)) return { own: rule === "checker" ? check : await checks!.rerun() !== undefined, check };
  const violations = judgeTree(left, policy, acknowledgementsBy(recording, run.markers));
  return { own: violations.some((found) => found.rule === rule && found.subject === subject), check };
}

/** A created subject may have a random name. The call that put it there was the killed run's last, and has the new one. */
function newNameOf({ journal, point, window: { subject = "" } }: Finding, killed: Journal): Bytes {
  const [then, now] = [callBefore(journal, point), killed.calls.at(-1)].map((call) => call?.to ?? call?.path);
  const path = join(journal.root, subject);
  if (!then || !now || !isWithin(path, then) || !isWithin(now, journal.root)) return subject;
  return join(below(journal.root, now), below(then, path));
}
