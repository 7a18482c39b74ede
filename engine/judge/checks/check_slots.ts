// Where checks and faulted runs take place: in the state itself, or with --jobs in several private copies.
import type { Journal } from "../../journal/journal.ts";
import { ROOT_SLOT } from "../../journal/tree/tree.ts";
import type { CommandRunner } from "../../record/command_runner.ts";
import { SharedNames } from "../../record/shared_names.ts";
import type { PrivateCopy } from "../../state/private_copy.ts";
import { NeedsOneJob, NeedsRealDirectory } from "../../state/state_directory.ts";
import type { WorldDirectory } from "../../state/world_writer.ts";
import { Refusal } from "../../support/refusal.ts";
import type { CheckRunner } from "./check_runner.ts";

export interface CheckSlot {
  directory: WorldDirectory;
  commands: CommandRunner;
  /** Undefined for the state itself. */
  copy?: PrivateCopy;
}

export interface Jobs {
  /** As in "one check at a time". */
  name: string;
  count: number;
  /** Why they cannot overlap, as a clause. */
  obstacle?: string;
}

/** Jobs can share what leaves no trace in a call that Sideeye stops: a port, a service, a file that is only looked at. */
export const FAILS_ONLY_BESIDE_OTHERS = "a run failed beside the others, and not when it was made again alone";

export function ownSlot({ setting: { state, commands } }: CheckRunner): CheckSlot {
  return { directory: state, commands };
}

/** `use` is called again with one slot where several turn out not to do. */
export async function withCheckSlots(
  checks: CheckRunner,
  journal: Journal,
  { name, count, ...known }: Jobs,
  use: (slots: CheckSlot[]) => Promise<void>,
): Promise<void> {
  const { state, commands, warn } = checks.setting,
    jobs = Math.min(checks.setting.jobs, count),
    copies: PrivateCopy[] = [];
  let obstacle = jobs > 1 ? known.obstacle ?? obstacleToJobs(checks, journal) : undefined;
  // The mount point must be there, whatever the last check did to it.
  if (jobs > 1 && !obstacle) state.show(journal.start);
  while (jobs > 1 && !obstacle && copies.length < jobs) {
    const copy = state.copyFor(journal.start);
    if (typeof copy === "string") obstacle = copy;
    else copies.push(copy);
  }
  const names = new SharedNames();
  const slots = copies.map((copy, index): CheckSlot => ({
    directory: { storage: copy.storage, show: (tree, writing) => copy.write(tree, writing) },
    commands: commands.on({ number: index + 1, copy, names }),
    copy,
  }));
  try {
    if (slots.length) return await use(slots);
  } catch (error) {
    if (error instanceof NeedsOneJob || error instanceof NeedsRealDirectory) obstacle = error.message;
    else if (error instanceof Refusal && error.reason === "child_timed_out") {
      obstacle = "a run timed out beside the others";
    } else throw error;
  } finally {
    for (const slot of slots) slot.commands.close();
    for (const copy of copies) copy.discard();
  }
  if (obstacle) warn(`--jobs ran one ${name} at a time, since ${obstacle}`, `jobs of ${name}`);
  await use([ownSlot(checks)]);
}

function obstacleToJobs({ reruns, setting: { state } }: CheckRunner, { start, calls }: Journal): string | undefined {
  if (start.lookup("")?.kind !== "directory") return "the setup removed the state";
  const movesRoot = calls.some(({ effects }) =>
    effects.some((effect) => effect.type === "name" && effect.slot === ROOT_SLOT)
  );
  if (movesRoot) return "the operation replaces the state directory itself";
  if (reruns && state.outside.hasOperationFiles) {
    return "the operation changes files outside the state, which its runs would share";
  }
}
