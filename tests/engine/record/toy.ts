// Builds a program from tests/programs, explores it, and says what came of that.
import { shellWord } from "../../../engine/support/words.ts";
import { ROOT } from "../../support/scratch.ts";
import { exploreWithCalls } from "./explore_with_calls.ts";

export const MODES = ["syscalls", "supervised", "wrappers"];
export const MARKER = "EXIT-SUCCESS";
const NOBODY = 65534;
const EXPLORER = "tests/engine/record/explore_with_calls.ts";
const SOURCES = `demo engine ffi shim mod.ts deno.json deno.lock ${EXPLORER}`;

/** Lays out what tests/programs/program.h promises, and resolves to the program's path. */
export function buildToy(s, name, flags = []) {
  s.write({ "state/a": "old\n" });
  Deno.mkdirSync(s.path("outside"), { recursive: true });
  return s.compile(`${ROOT}/tests/programs/${name}.c`, flags);
}

/** Resolves to { report, calls }. The calls are known only where worlds were judged. */
export function exploreToy(s, operation, options, explore = exploreWithCalls) {
  const define = {
    state: s.state,
    cwd: s.dir,
    setup: ["sh", "-ec", `rm -rf outside fresh; mkdir outside; ${options.setup ?? ""}`],
    operation,
    marker: MARKER,
  };
  return explore(define, { work: s.work, timeout: 30, allowUnverified: true, ...options, setup: undefined });
}

/** Root sees through every permission, so as root this explores in a process of an ordinary user. */
export async function explorerWithoutRoot(s) {
  if (Deno.uid() !== 0) return exploreWithCalls;
  const script = `${s.root}/checkout/${EXPLORER}`, deno = `${s.root}/checkout/deno`;
  // That user gets copies, since Deno, its cache and the checkout may all be in root's home.
  await s.sh(`
    mkdir ../deno ../checkout
    cp -R "$DENO_DIR/npm" ../deno
    cp ${shellWord(Deno.execPath())} ../checkout/deno
    tar -cf - -C ${shellWord(ROOT)} ${SOURCES} | tar -xf - -C ../checkout
    chown -R ${NOBODY}:${NOBODY} ..
  `);
  const env = { DENO_DIR: `${s.root}/deno`, XDG_CACHE_HOME: `${s.root}/home/cache` };
  return async (...input) => {
    const argv = [deno, "run", "-A", script, JSON.stringify(input)];
    const { code, stdout, stderr } = await s.run(argv, { uid: NOBODY, gid: NOBODY, env });
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  };
}
