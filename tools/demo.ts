// `deno task demo`: succeeds when the demo finds its bug.
import { deno } from "./task.ts";

const FAIL = 1;
Deno.exit(await deno(["run", "-A", "cli/main.ts", "demo", ...Deno.args]) === FAIL ? 0 : 1);
