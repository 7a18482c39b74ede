// The installation where no executable can be compiled: a shell script, with its own Deno and the bundle.
import { V8_FLAGS } from "../../cli/support/launcher.ts";
import { inTemporaryDirectory, placeExecutable } from "../task.ts";
import { bundle } from "./bundle.ts";

/** It finds its files from its own real place, so the root may be moved and the launcher linked to. */
const LAUNCHER = `#!/bin/sh
case $0 in */*) self=$0 ;; *) self=./$0 ;; esac
while [ -h "$self" ]; do
  link=$(command -p readlink "$self")
  case $link in /*) self=$link ;; *) self=\${self%/*}/$link ;; esac
done
lib=\${self%/*}/../lib/sideeye
# Deno would itself run what NODE_OPTIONS preloads.
if [ -n "$NODE_OPTIONS" ]; then
  export SIDEEYE_NODE_OPTIONS="$NODE_OPTIONS"
  unset NODE_OPTIONS
fi
exec "$lib/deno" run --quiet -A --no-config --no-lock ${V8_FLAGS} "$lib/sideeye.js" "$@"
`;

export async function installLauncher(root: string): Promise<void> {
  await inTemporaryDirectory(async (staging) => {
    await bundle(`${staging}/sideeye.js`);
    placeExecutable(`${root}/lib/sideeye/sideeye.js`, Deno.readFileSync(`${staging}/sideeye.js`));
  });
  placeExecutable(`${root}/lib/sideeye/deno`, Deno.readFileSync(Deno.execPath()));
  placeExecutable(`${root}/bin/sideeye`, new TextEncoder().encode(LAUNCHER));
}
