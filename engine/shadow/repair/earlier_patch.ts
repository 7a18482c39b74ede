// A patch that was verified at another commit. Proving it again costs no tokens.
import type { ProvedPatch } from "../store/proved_patch.ts";
import { patchText } from "./patch.ts";
import { notRun, passed } from "./receipt_draft.ts";
import type { Attempt, Original } from "./reproduce.ts";
import { Stop } from "./stop.ts";

/** Stores it as a patch of this commit, and returns its hash and git's tree with it. Throws a Stop where it cannot be. */
export async function carryOver(
  { store, source, receiptDraft }: Attempt,
  { copy, guardedPaths }: Original,
  { text, receipt: { patch, revisions } }: ProvedPatch,
): Promise<{ hash: string; tree: string }> {
  const base = revisions.base.slice(0, 10);
  await receiptDraft.check("repair", () => notRun(`The patch that was verified at ${base} is tried first`));
  await receiptDraft.check("patch allowed", async () => {
    const index = await source.index(copy);
    // One line of context will do, since the proof judges what comes of it.
    const { code } = await index.tryGit(["apply", "--cached", "-C1", "--unidiff-zero", "--whitespace=nowarn"], text);
    if (code) throw new Stop("patch-refused", "The patch does not apply to this commit");
    const guarded = patch.files.find(({ path }) => guardedPaths.includes(path));
    if (guarded) throw new Stop("patch-refused", `The patch changes "${guarded.path}", which now judges it`);
    const tree = receiptDraft.patchedTree = (await index.git(["write-tree"])).trim();
    const { hash } = await store.putText(await patchText(store, source, copy, tree));
    receiptDraft.patch = { ...patch, sha256: hash };
    return passed("It still applies, and changes no file that is guarded");
  });
  return { hash: receiptDraft.patch!.sha256, tree: receiptDraft.patchedTree! };
}
