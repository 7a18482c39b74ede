// How a command enters: a sandbox starts with a shell that waits, and is sent a script once it has been proven.
import { isWithin } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import { shellLine, shellWord } from "../../support/words.ts";
import type { SandboxPlan } from "./plan.ts";
import { HOME } from "./view.ts";

export const READY = "ready\n";

/** Where `ownProgram` puts Sideeye. */
export const OWN_DIRECTORY = "/.sideeye";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** The outer shell stays, so that the command is not process 1, which signals and orphans treat differently. */
export function waitingShell(id: string): string[] {
  return ["/bin/sh", "-c", "echo ready; /bin/sh -s; exit $?", id];
}

/** Uses only the shell's built-ins, since the host can read the arguments of programs in bubblewrap. */
export function scriptFor({ argv, cwd, env, mounts }: SandboxPlan): string {
  const variables: Record<string, string> = { PATH: SYSTEM_PATH, HOME, LANG: "C.UTF-8", ...env };
  if (mounts.some(({ inside }) => isWithin(inside, OWN_DIRECTORY))) {
    variables.PATH = `${OWN_DIRECTORY}/bin:${variables.PATH}`;
  }
  const exports = Object.entries(variables).map(([name, value]) => {
    if (/^[A-Za-z_]\w*$/.test(name)) return `export ${name}=${shellWord(value)}`;
    throw new Refusal("environment", `Cannot pass the variable "${name}"`, "Use letters, digits and _ in its name.");
  });
  const lines = [`cd ${shellWord(cwd)} || exit 126`, "unset PWD OLDPWD SHLVL", ...exports, `exec ${shellLine(argv)}`];
  // In braces, a script that was cut short runs nothing.
  return `{\n${lines.join("\n")}\n} </dev/null\n`;
}
