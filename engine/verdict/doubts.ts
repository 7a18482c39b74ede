// What stands between a run in which no world failed and a PASS.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { below, isWithin } from "../support/paths.ts";
import type { Recording } from "../journal/journal.ts";
import { Refusal } from "../support/refusal.ts";
import type { ShowPath } from "../report/exhibit.ts";
import { some } from "../support/words.ts";
import type { Rulebook } from "../judge/rules/rulebook.ts";
import { nothingCouldFail } from "../faults/kill/kill.ts";

/** Throws where a judged file could have changed unseen. */
export function refuseBlindSpots(recording: Recording, rulebook: Rulebook, show: ShowPath): void {
  const held = recording.heldOpen.find(({ path }) => rulebook.isJudged(path) || rulebook.mustBeWhole(path));
  if (held) {
    throw new Refusal(
      "state_not_quiescent",
      `${held.process} outlived the operation, and still had "${show(held.path)}" open for writing`,
      "Have the operation wait for that process or stop it. If the file does not matter, list it in scratch.",
    );
  }
  const mapped = recording.changedThroughMapping.filter((path) => rulebook.isJudged(path));
  if (mapped.length) {
    throw new Refusal(
      "unsupported_syscall_observed",
      `${
        some(mapped.map((path) => `"${show(path)}"`))
      } changed through a shared mapping (mmap), where no call shows the states between stores`,
      "List it in scratch and judge it with a check, which then sees it at every call; or turn the program's mmap writes off.",
    );
  }
}

/** Throws where the built-in rules had nothing to judge. */
export function refuseVacuousPass(
  recording: Recording,
  rulebook: Rulebook,
  touched: ReadonlySet<Bytes>,
  judgesCreated: boolean,
  hasWorldsAfterClaim: boolean,
): void {
  const paths = [...touched];
  const created = paths.filter((path) => rulebook.isCreated(path)),
    deleted = paths.filter((path) => rulebook.isDeleted(path));
  const createsFiles = created.some((path) => rulebook.after.lookup(path)!.kind === "file");
  if (paths.some((path) => rulebook.isJudged(path)) || (judgesCreated && createsFiles)) return;
  if (hasWorldsAfterClaim && created.length + deleted.length > 0) return;
  const { root, calls } = recording;
  const written = [...new Set(calls.map(({ path, to }) => below(root, to && isWithin(to, root) ? to : path)))];
  throw nothingCouldFail(
    "The operation changed no file that exists both before and after it and is not scratch, and there is no check",
    recording,
    `In the state it touched only ${some(written.map(showName))}. ` +
      (createsFiles
        ? 'Have setup create that first, add invariant = ["created"], or add a check.'
        : "Add a check, or give it a file to change."),
  );
}

export function refuseUnverifiedPass(recording: Recording, allowUnverified: boolean | undefined): void {
  if (recording.observe !== "wrappers" || allowUnverified) return;
  throw new Refusal(
    "completeness_not_verified",
    "No world failed, but only the shim watched, and it cannot see calls that bypass libc",
    "Accept the shim's word with --allow-unverified, or use --observe syscalls on a Linux that allows ptrace.",
  );
}

const showName = (path: Bytes): string => toText(path) || ".";
