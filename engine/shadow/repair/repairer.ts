// Runs the user's repair command, and turns what it did into a patch that may be verified.
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { count, some } from "../../support/words.ts";
import { HOME } from "../sandbox/view.ts";
import { argvOf, variablesNamed } from "../store/settings.ts";
import { agentOf } from "./agent_log.ts";
import { writeCapsule } from "./capsule.ts";
import { CAPSULE } from "./job.ts";
import { listFiles } from "./listing.ts";
import { patchText, takeChanges } from "./patch.ts";
import { passed } from "./receipt_draft.ts";
import type { Attempt, Original } from "./reproduce.ts";
import { dataTest } from "./state_files.ts";
import { Stop } from "./stop.ts";

const MOST_LISTED = 100;

/** Stores the patch, and returns its hash and git's tree with it. */
export async function obtainPatch(attempt: Attempt, original: Original): Promise<{ hash: string; tree: string }> {
  const { store, runner, source, receiptDraft } = attempt;
  const { copy, guardedPaths } = original, command = runner.settings["repair.command"];
  if (!command) throw new Stop("no-patch", "It reproduces, and no repair.command is set");
  const before = listFiles(copy), overlay = await runner.prepare(copy);
  const isData = dataTest(restoreDefine(runner.saved.define, copy), copy, overlay, original.probe, before);
  const isBarred = (path: string): boolean => isData(path) || overlay.isInstalled(path);
  const isRewritten = (path: string): boolean => !isData(path) && overlay.isChangedIn(copy, path);
  await receiptDraft.check("repair", async () => {
    await runRepairer(attempt, original, argvOf(command));
    return passed("repair.command exited 0");
  });
  await receiptDraft.check("patch allowed", async () => {
    const { tree, files, leftOut } = await takeChanges(source, copy, before, isBarred);
    // No patch holds an uncommitted define, but a fix that came with a change to it is as suspect.
    const touched = [...files.map(({ path }) => path), ...leftOut.filter(isRewritten)]
      .filter((path) => guardedPaths.includes(path));
    if (touched.length) {
      const advice =
        "If that is the program itself, have the operation name it, or the setup, check and rival not name it";
      throw new Stop("patch-refused", `The patch changes what judges it: ${some(touched)}. ${advice}`);
    }
    if (!files.length) {
      throw new Stop("no-patch", `The repairer changed nothing${leftOut.length ? ` but ${some(leftOut)}` : ""}`);
    }
    const { hash } = await store.putText(await patchText(store, source, copy, tree));
    const unlisted = leftOut.length > MOST_LISTED ? [`(and ${count(leftOut.length - MOST_LISTED, "other")})`] : [];
    receiptDraft.patch = { sha256: hash, files, left_out: [...leftOut.slice(0, MOST_LISTED), ...unlisted] };
    receiptDraft.patchedTree = tree;
    return passed(`It changes ${count(files.length, "file")}, and none that is guarded`);
  });
  return { hash: receiptDraft.patch!.sha256, tree: receiptDraft.patchedTree! };
}

async function runRepairer(attempt: Attempt, original: Original, argv: string[]): Promise<void> {
  const { runner, receiptDraft } = attempt;
  const { "repair.env": names, "repair.network": network } = runner.settings, home = runner.directory("home");
  try {
    const env = { ...variablesNamed(names), HOME, SIDEEYE_CAPSULE: CAPSULE };
    const capsule = { host: await writeCapsule(attempt, original), inside: CAPSULE };
    const mounts = [capsule, { host: home, inside: HOME, isWritable: true }];
    await runner.run("repair command", original.copy, "no-patch", { argv, network, env, mounts });
  } finally {
    // An agent that failed has spent its tokens too.
    if (!runner.job.signal.aborted) receiptDraft.agent = await agentOf(home);
  }
}
