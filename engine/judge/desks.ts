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
import { writeTree } from "../state/write_tree.ts";
import { ROOT_SLOT, Tree } from "../tree/tree.ts";

export interface Desk {
  directory: Showcase;
  setting: CommandSetting;
}

/** `worlds` is how many there are to examine. */
export async function withDesks(
  lab: Lab,
  journal: Journal,
  worlds: number,
  use: (desks: Desk[]) => Promise<void>,
): Promise<void> {
  const jobs = Math.min(lab.options.jobs ?? 1, worlds), alone = [{ directory: lab.state, setting: lab.setting }];
  if (jobs < 2) return await use(alone);
  const parent = Deno.makeTempDirSync({ dir: lab.work, prefix: "jobs-" });
  try {
    const desks = Array.from({ length: jobs }, (_, index) => deskAt(`${parent}/${index}`, lab));
    const obstacle = obstacleIn(journal) ?? await mountObstacle(lab, journal, desks[0]);
    if (obstacle) lab.warn(`--jobs ran one check at a time, since ${obstacle}`);
    await use(obstacle ? alone : desks);
  } finally {
    writeTree(fromText(parent), new Tree());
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
