// Which sandboxes work on this machine, for tests that need a real one.
import { refuseToSkip } from "../support/required.ts";
import { isInstalled, scratchTest } from "../support/scratch.ts";

export const KINDS = ["gvisor", "bubblewrap"];

// Tried without Sideeye, so that a bug of Sideeye's fails tests and does not skip them.
const TRIALS = {
  gvisor: (
    root,
  ) => [
    "runsc",
    `--root=${root}`,
    ...Deno.uid() ? ["--rootless"] : [],
    "--network=none",
    "--ignore-cgroups",
    "do",
    "true",
  ],
  bubblewrap: () => ["bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"],
};
const reasons = new Map();

/** Why this kind of sandbox cannot be used here, or undefined where it can. */
export function whyUnavailable(kind = "gvisor") {
  if (!reasons.has(kind)) reasons.set(kind, tryOut(kind));
  return reasons.get(kind);
}

function tryOut(kind) {
  const root = Deno.makeTempDirSync(), [program, ...args] = TRIALS[kind](root);
  try {
    if (!isInstalled(program)) return `${program} is not installed`;
    const { success, stderr } = new Deno.Command(program, { args, cwd: "/", env: { TMPDIR: "/tmp" }, stdin: "null" })
      .outputSync();
    if (!success) return `${program} cannot start here: ${new TextDecoder().decode(stderr).trim().split("\n")[0]}`;
  } finally {
    Deno.removeSync(root, { recursive: true });
  }
}

/** A scratchTest that is skipped, with the reason in its name, where the sandbox is unavailable. */
export function sandboxTest(name, body, { kind = "gvisor", ...options } = {}) {
  const reason = whyUnavailable(kind);
  if (reason) refuseToSkip(reason);
  scratchTest(reason ? `${name} (skipped: ${reason})` : name, body, { ...options, ignore: !!reason || options.ignore });
}
