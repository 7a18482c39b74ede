// Where checks run: in the state itself, or with --jobs in several private copies.
import type { Lab } from "../lab.ts";
import type { CommandRunner } from "../record/command_runner.ts";
import type { Journal } from "../record/journal.ts";
import type { PrivateCopy } from "../state/private_copy.ts";
import type { Showcase } from "../state/stage.ts";
import { NeedsRealDirectory } from "../state/state_directory.ts";
import { ROOT_SLOT } from "../tree/tree.ts";

export interface Desk {
  directory: Showcase;
  commands: CommandRunner;
}

/** `worlds` is how many there are to examine. `use` is called again with one desk where several turn out not to do. */
export async function withDesks(
  lab: Lab,
  journal: Journal,
  worlds: number,
  use: (desks: Desk[]) => Promise<void>,
): Promise<void> {
  const { state, commands } = lab, jobs = Math.min(lab.options.jobs ?? 1, worlds), copies: PrivateCopy[] = [];
  let obstacle = jobs > 1 ? obstacleToJobs(lab, journal) : undefined;
  // The mount point must be there, whatever the last check did to it.
  if (jobs > 1 && !obstacle) state.show(journal.start);
  while (jobs > 1 && !obstacle && copies.length < jobs) {
    const copy = state.copyFor(journal.start);
    if (typeof copy === "string") obstacle = copy;
    else copies.push(copy);
  }
  const desks = copies.map((copy): Desk => ({
    directory: { storage: copy.storage, show: (tree, writing) => copy.write(tree, writing) },
    commands: commands.on(copy),
  }));
  try {
    if (desks.length) return await use(desks);
  } catch (error) {
    if (!(error instanceof NeedsRealDirectory)) throw error;
    obstacle = error.message;
  } finally {
    for (const desk of desks) desk.commands.close();
    for (const copy of copies) copy.discard();
  }
  if (obstacle) lab.warn(`--jobs ran one check at a time, since ${obstacle}`);
  await use([{ directory: state, commands }]);
}

function obstacleToJobs({ define, state }: Lab, { start, calls }: Journal): string | undefined {
  if (start.lookup("")?.kind !== "directory") return "the setup removed the state";
  const movesRoot = calls.some(({ effects }) =>
    effects.some((effect) => effect.type === "name" && effect.slot === ROOT_SLOT)
  );
  if (movesRoot) return "the operation replaces the state directory itself";
  if (define.invariants.includes("rerun") && state.outside.hasOperationFiles) {
    return "the operation changes files outside the state, which its runs would share";
  }
}
