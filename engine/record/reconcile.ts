// The last witness: the journal applied to the starting tree must be what is on disk.
import type { Recording } from "../journal/journal.ts";
import { type Difference, diffTrees } from "../journal/tree/diff.ts";
import type { Kind, Tree } from "../journal/tree/tree.ts";
import { join } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { count, quoted } from "../support/words.ts";

const HOW: Record<Difference["how"], string> = {
  only_in_first: "is gone",
  only_in_second: "appeared",
  kind_differs: "became another kind of file",
  content_differs: "holds other bytes",
  attributes_differ: "has another mode or time",
};

export function reconcile(recording: Recording, onDisk: Tree): void {
  const byShim = recording.observe === "wrappers";
  // The shim can miss a change that was undone again, but the time gives it away.
  const differencesWithTimesOf = (kind: Kind): Difference[] =>
    diffTrees(
      recording.final,
      onDisk,
      (a, b, inode) => a.mode === b.mode && (!byShim || inode.kind !== kind || a.mtime === b.mtime),
    );
  let differences = differencesWithTimesOf("file");
  // A directory's time says least, so it is named only where nothing else is.
  if (byShim && !differences.length) differences = differencesWithTimesOf("directory");
  if (!differences.length) return;
  const [{ path, how }] = differences, others = differences.length - 1;
  const what = `After the run ${quoted(join(recording.root, path))} ${HOW[how]}`;
  throw unaccounted(others ? `${what} (${count(others, "other path")} too)` : what, recording.calls.length, byShim);
}

export function unaccounted(what: string, callsSeen: number, byShim: boolean): Refusal {
  return new Refusal(
    callsSeen ? "state_changed_unaccounted" : "state_changed_without_ops",
    `${what}, and no call that Sideeye saw did that`,
    byShim
      ? "A static program, a raw system call or a cleared environment gets past the shim: use --observe syscalls."
      : "Another process writes there, such as a server that was already running. Have the operation start it, or stop it.",
  );
}
