// An exploration with the calls that it recorded. As a program, it takes its arguments and answers in JSON.
import { explore } from "../../../mod.ts";

export async function exploreWithCalls(define, options) {
  let calls;
  const report = await explore(define, { ...options, onWorlds: (map) => calls = map.calls });
  return { report, calls };
}

if (import.meta.main) console.log(JSON.stringify(await exploreWithCalls(...JSON.parse(Deno.args[0]))));
