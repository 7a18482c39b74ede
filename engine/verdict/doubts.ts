// What stands between a run in which no world failed and a PASS.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Exploration, Judgement } from "../faults/model/fault_model.ts";
import type { Recording } from "../journal/journal.ts";
import { isRebuilt, unseenStoresIn } from "../judge/rules/mapped_files.ts";
import { describeEnding } from "../process/ending.ts";
import { Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";

/** Where a judged file could have changed at no step of the journal. */
export function unseenChange({ recording, policy, workspace, checks, show }: Exploration): Refusal | undefined {
  const matters = (path: Bytes): boolean => policy.binds(path) && !policy.disregards(path);
  const held = recording.heldOpen.find(({ path }) => matters(path));
  if (held) {
    return new Refusal(
      "state_not_quiescent",
      `${held.process} outlived the operation, and still had "${show(held.path)}" open for writing`,
      "Have the operation wait for that process or stop it. If the file does not matter, list it in scratch.",
    );
  }
  const { rulebook } = policy;
  // Under `run`, a file whose stores undo each other counts as untouched.
  const isJudged = (path: Bytes): boolean =>
    !rulebook.leavesAll && rulebook.isCovered(path) && !policy.disregards(path) &&
    (policy.acknowledgements > 1 || !(rulebook.isCreated(path) || rulebook.isDeleted(path)));
  const mapped = recording.storedUnseen.filter((path) =>
    matters(path) || (!isRebuilt(path) && (checks?.isUsed || isJudged(path)))
  );
  if (!mapped.length) return undefined;
  return new Refusal(
    "unsupported_syscall_observed",
    unseenStoresIn(mapped.map(show)),
    !workspace
      ? 'Use "sideeye explore", which stops at each store.'
      : recording.observe === "wrappers"
      ? "Use --observe syscalls on a Linux that allows ptrace, which stops at each store."
      : mapped.every(isRebuilt)
      ? "Its program makes it afresh after a crash, so list it in scratch."
      : "Another process may have mapped it before it came into the state, or a thread stored to a page while a call " +
        "wrote there. Turn the program's mmap writes off for this test, if it has a setting for that.",
  );
}

export function unreadableDatabase({ policy, checks, show }: Exploration): Refusal | undefined {
  const paths = [...policy.databases?.unreadable ?? []].filter((path) => !policy.disregards(path));
  if (!paths.length || checks?.isProved) return undefined;
  return new Refusal(
    "database_unreadable",
    `SQLite cannot open ${
      some(paths.map((path) => `"${show(path)}"`))
    } as it is before or after the run, so the states in between cannot be judged`,
    "It may be encrypted. Explore it with a check that opens it as its program does, or list it in scratch.",
  );
}

/** A server's files are left to the check, so a marker holds them to nothing unless the check asks what was printed. */
export function idleMarker({ workspace, checks }: Exploration): Refusal | undefined {
  const { server, marker, judge } = workspace?.define ?? {};
  if (!server || marker === undefined || judge !== "check" || checks!.readsOutput) return undefined;
  return new Refusal(
    "nothing_could_fail",
    "The marker held the server to nothing: its files are left to the check, and no check read $SIDEEYE_OUTPUT",
    'Have the check ask the server for each write that is acknowledged in $SIDEEYE_OUTPUT. Or set judge = "data" for a server with simple files, or drop the marker.',
  );
}

/** Whether any rule had something to judge. */
export function couldHaveFailed({ policy, checks }: Exploration, { hasWorldsAfterClaim }: Judgement): boolean {
  const { rulebook, touched } = policy;
  const isJudged = (path: Bytes): boolean =>
    policy.binds(path) || policy.successors.subjects.has(path) ||
    (hasWorldsAfterClaim && (rulebook.isCreated(path) || rulebook.isDeleted(path)));
  return checks?.isUsed === true || [...touched].some(isJudged);
}

/** Only a real command that `run` watches gets this far in that way. */
export function endedBySignal({ ending }: Recording): Refusal | undefined {
  if (ending.signal === undefined) return undefined;
  return new Refusal(
    "recording_run_failed",
    `The command ${describeEnding(ending)}, so what it left cannot be taken for the new content`,
    "Look at the files that it changed, and then let it run to its end.",
  );
}

export function unverified({ recording, settings }: Exploration): Refusal | undefined {
  if (recording.observe !== "wrappers" || settings.allowUnverified) return undefined;
  return new Refusal(
    "completeness_not_verified",
    "No world failed, but only the shim watched, and it cannot see calls that bypass libc",
    "Accept the shim's word with --allow-unverified, or use --observe syscalls on a Linux that allows ptrace.",
  );
}
