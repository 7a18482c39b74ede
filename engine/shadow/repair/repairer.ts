// Runs the user's repair command, and turns what it did into a patch that may be verified.
import { restoreDefine } from "../../report/cases/stored_define.ts";
import { count, some } from "../../support/words.ts";
import { HOME } from "../sandbox/view.ts";
import { argvOf, variablesNamed } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { agentOf } from "./agent_log.ts";
import { writeCapsule } from "./capsule.ts";
import { passed, type ReceiptDraft } from "./receipt_draft.ts";
import { listFiles } from "./listing.ts";
import { patchText, takeChanges } from "./patch.ts";
import type { Original } from "./reproduce.ts";
import { CAPSULE } from "./job.ts";
import type { Source } from "./source.ts";
import { Stop } from "./stop.ts";
import type { StepRunner } from "./step_runner.ts";

const MOST_LISTED = 100;

/** Stores the patch, and returns its hash and git's tree with it. */
export async function obtainPatch(
  store: Store,
  runner: StepRunner,
  source: Source,
  original: Original,
  receiptDraft: ReceiptDraft,
): Promise<{ hash: string; tree: string }> {
  const { copy, guardedPaths } = original, command = runner.settings["repair.command"];
  if (!command) throw new Stop("no-patch", "It reproduces, and no repair.command is set");
  const before = listFiles(copy);
  await receiptDraft.check("repair", async () => {
    await runRepairer(store, runner, original, argvOf(command), receiptDraft);
    return passed("repair.command exited 0");
  });
  await receiptDraft.check("patch allowed", async () => {
    const { state } = restoreDefine(runner.saved.define, copy);
    const { tree, files, leftOut } = await takeChanges(source, copy, before, state);
    if (!files.length) {
      throw new Stop("no-patch", `The repairer changed nothing${leftOut.length ? ` but ${some(leftOut)}` : ""}`);
    }
    const touched = files.map(({ path }) => path).filter((path) => guardedPaths.includes(path));
    if (touched.length) {
      const advice = "If that is the program itself, have the operation name it, or the setup and check not name it";
      throw new Stop("patch-refused", `The patch changes what judges it: ${some(touched)}. ${advice}`);
    }
    const { hash } = await store.putText(await patchText(store, source, copy, tree));
    const unlisted = leftOut.length > MOST_LISTED ? [`(and ${count(leftOut.length - MOST_LISTED, "other")})`] : [];
    receiptDraft.patch = { sha256: hash, files, left_out: [...leftOut.slice(0, MOST_LISTED), ...unlisted] };
    receiptDraft.patchedTree = tree;
    return passed(`It changes ${count(files.length, "file")}, and none that is guarded`);
  });
  return { hash: receiptDraft.patch!.sha256, tree: receiptDraft.patchedTree! };
}

async function runRepairer(
  store: Store,
  runner: StepRunner,
  original: Original,
  argv: string[],
  receiptDraft: ReceiptDraft,
): Promise<void> {
  const { "repair.env": names, "repair.network": network } = runner.settings, home = runner.directory("home");
  try {
    await runner.run("repair command", original.copy, "no-patch", {
      argv,
      network,
      env: { ...variablesNamed(names), HOME, SIDEEYE_CAPSULE: CAPSULE },
      mounts: [
        { host: await writeCapsule(store, runner, original), inside: CAPSULE },
        { host: home, inside: HOME, isWritable: true },
      ],
    });
  } finally {
    // An agent that failed has spent its tokens too.
    if (!runner.job.signal.aborted) receiptDraft.agent = await agentOf(home);
  }
}
