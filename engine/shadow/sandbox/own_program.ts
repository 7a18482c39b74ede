// Brings this very Sideeye into a sandbox, as files that expose nothing around them.
import { resolve } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import { copyBundleOf } from "./checkout_bundle.ts";
import { OWN_DIRECTORY } from "./start_script.ts";
import type { Mount } from "./plan.ts";
import { findProgram } from "./programs.ts";

const INSIDE = {
  sideeye: `${OWN_DIRECTORY}/bin/sideeye`,
  deno: `${OWN_DIRECTORY}/deno`,
  bundle: `${OWN_DIRECTORY}/sideeye.js`,
};
const WRAPPER = `#!/bin/sh\nDENO_NO_UPDATE_CHECK=1 exec ${INSIDE.deno} run -A --no-config ${INSIDE.bundle} "$@"\n`;

/** Read-only mounts after which `sideeye` on the sandbox's PATH is `launcher`. `directory` must outlive their use. */
export async function ownProgram(launcher: string[], directory: string): Promise<Mount[]> {
  const program = findProgram(launcher[0]), script = launcher.at(-1)!;
  if (program && launcher.length === 1) return [{ host: program, inside: INSIDE.sideeye }];
  if (!program || /^[a-z]+:/.test(script)) {
    throw new Refusal(
      "environment",
      `Cannot bring Sideeye into the sandbox: "${program ? script : launcher[0]}" is not a file on this machine`,
      "Install Sideeye, and run that.",
    );
  }
  Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const own = Deno.makeTempDirSync({ dir: directory, prefix: "program-" });
  const wrapper = `${own}/sideeye`, bundle = `${own}/sideeye.js`;
  Deno.writeTextFileSync(wrapper, WRAPPER, { mode: 0o755 });
  if (script.endsWith(".js")) Deno.copyFileSync(script, bundle);
  else await copyBundleOf(resolve(Deno.realPathSync(script), "../.."), program, bundle);
  return [
    { host: wrapper, inside: INSIDE.sideeye },
    { host: program, inside: INSIDE.deno },
    { host: bundle, inside: INSIDE.bundle },
  ];
}
