// Where checks run: in the state itself, or with --jobs in several copies, each mounted at the state's path for its
// own check alone.
import { fromText } from "../../ffi/bytes.ts";
import { MountDenied } from "../commands/keeper.ts";
import { type CommandSetting, runCommand } from "../commands/runner.ts";
import type { Lab } from "../lab.ts";
import type { Journal } from "../record/journal.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { canRecreate } from "../state/access.ts";
import type { Showcase } from "../state/stage.ts";
import { keyOf } from "../state/vault.ts";
import { writeTree } from "../state/write_tree.ts";
import { ROOT_SLOT, Tree } from "../tree/tree.ts";

export interface Desk {
  directory: Showcase;
  setting: CommandSetting;
}

export function homeDesk({ state, setting }: Lab): Desk {
  return { directory: state, setting };
}

/** `worlds` is how many there are to examine. Returns whether the desks were copies. */
export async function withDesks(
  lab: Lab,
  journal: Journal,
  worlds: number,
  use: (desks: Desk[]) => Promise<void>,
): Promise<boolean> {
  // Named after the state, which this run holds, so that copies left by a killed run are known for what they are.
  const parent = `${lab.work}/jobs-${await keyOf(lab.state.path)}`,
    removeCopies = (): unknown => writeTree(fromText(parent), new Tree());
  const jobs = Math.min(lab.options.jobs ?? 1, worlds);
  removeCopies();
  if (jobs < 2) return await use([homeDesk(lab)]), false;
  Deno.mkdirSync(parent, { mode: 0o700 });
  try {
    const desks = Array.from({ length: jobs }, (_, index) => deskAt(`${parent}/${index}`, lab));
    const obstacle = obstacleIn(journal) ?? await mountObstacle(lab, journal, desks[0]);
    if (obstacle) lab.warn(`--jobs ran one check at a time, since ${obstacle}`);
    await use(obstacle ? [homeDesk(lab)] : desks);
    return !obstacle;
  } finally {
    removeCopies();
  }
}

function deskAt(copy: string, { state, setting }: Lab): Desk {
  const root = fromText(copy);
  Deno.mkdirSync(copy);
  const show: Showcase["show"] = (tree, writing) => {
    try {
      return writeTree(root, tree, writing);
    } catch (error) {
      throw new Refusal(
        "state_rewrite_failed",
        `Cannot write a copy of the state for --jobs (${messageOf(error)})`,
        "Give --work a directory with room for a copy per job, or drop --jobs.",
      );
    }
  };
  return { directory: { root, show }, setting: { ...setting, mount: { copy, place: state.path } } };
}

/** What a mounted copy could not show as the state itself would. */
function obstacleIn({ start, calls }: Journal): string | undefined {
  if (start.lookup("")?.kind !== "directory") return "the setup removed the state";
  const movesRoot = calls.some(({ effects }) =>
    effects.some((effect) => effect.type === "name" && effect.slot === ROOT_SLOT)
  );
  if (movesRoot) return "the operation replaces the state directory itself";
  for (const [, { kind, attributes }] of start.walk()) {
    if (kind === "socket" || !canRecreate(attributes)) {
      return "the state holds a socket or another user's file, which a copy cannot";
    }
  }
}

async function mountObstacle({ state }: Lab, { start }: Journal, { setting }: Desk): Promise<string | undefined> {
  // The mount point must be there, whatever the last check did to it.
  state.show(start);
  try {
    // With no request to read, the keeper is a program that exits at once.
    await runCommand("check", [setting.keeperPath], { ...setting, cwd: "/" });
  } catch (error) {
    if (error instanceof MountDenied) return `private mount namespaces are denied here (${error.message})`;
    throw error;
  }
}
