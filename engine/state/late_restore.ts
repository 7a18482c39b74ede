// Puts back what a run that was killed, or that could not finish restoring, left undone.
import { toText } from "../../ffi/bytes.ts";
import { isWithin } from "../paths.ts";
import { Refusal } from "../refusal.ts";
import { count, some } from "../words.ts";
import { mountPoints } from "./guard.ts";
import { lastingPath, realPath } from "./places.ts";
import { StateDirectory } from "./state_directory.ts";
import { backedUpStates, Vault } from "./vault.ts";

type Warn = (warning: string) => void;

/** Restores the vault's own state, and any inside or around it. */
export async function restoreEarlierRuns(own: Vault, lasting: string, warn: Warn): Promise<void> {
  const overlaps = (other: string): boolean => isWithin(other, own.state) || isWithin(own.state, other);
  const usual = lastingPath();
  if (usual && usual !== lasting && backedUpStates(usual).some(overlaps)) throw backupOutOfReach(own.state, usual);
  for (const other of own.otherStates()) {
    // A command may have left a symlink in a state's place, and this run has then followed it to the wrong directory.
    const isDetour = !overlaps(other) && overlaps(realPath(other));
    if (!isDetour && !overlaps(other)) continue;
    const vault = await Vault.lock(lasting, other);
    try {
      if (restore(vault, lasting, warn) && isDetour) throw followedDetour(other, own.state);
    } finally {
      vault.unlock();
    }
  }
  restore(own, lasting, warn);
}

/** Whoever has used the directory since may have put work in it, so everything that differs is kept. */
function restore(vault: Vault, lasting: string, warn: Warn): boolean {
  const backup = vault.load();
  if (backup) {
    if (backup.mount !== undefined && !mountPoints().includes(backup.mount)) throw notMounted(vault, backup.mount);
    const directory = new StateDirectory(vault, lasting, () => true), { keepsakes } = directory;
    const displaced = (): string =>
      `${count(keepsakes.paths.length, "file")} that this displaced (${some(keepsakes.paths.map(toText))}) ` +
      `can be found in "${keepsakes.directory}"`;
    try {
      directory.restore(backup, 0).forEach((warning) => warn(warning));
    } catch (error) {
      if (keepsakes.paths.length) warn(`"${vault.state}" was put back only in part; the ${displaced()}`);
      throw error;
    }
    warn(
      `An earlier run did not finish, so "${vault.state}" was first put back as that run found it` +
        (keepsakes.paths.length ? `; the ${displaced()}` : ""),
    );
  }
  vault.clear();
  return backup !== undefined;
}

function followedDetour(restored: string, reached: string): Refusal {
  return new Refusal(
    "environment",
    `An earlier run left a symlink at "${restored}", which led this run to "${reached}". The symlink is now gone`,
    "Run the same command again.",
  );
}

function notMounted({ state, directory }: Vault, mount: string): Refusal {
  return new Refusal(
    "environment",
    `An interrupted run left a backup of "${state}", but nothing is mounted at "${mount}" now`,
    `Mount it again; or, to give that backup up, remove "${directory}".`,
  );
}

function backupOutOfReach(state: string, lasting: string): Refusal {
  return new Refusal(
    "environment",
    `An interrupted run left a backup of "${state}" in "${lasting}", which cannot be written to now`,
    "Make that directory writable, or free some space there, and run the same command again.",
  );
}
