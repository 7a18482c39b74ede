// A define as a case holds it: with absolute paths, or with paths relative to the case, for any checkout.
import { commandsOf, defaultJudge, type Define, mapServer, parseDefine } from "../../define/define.ts";
import { dirname, isWithin, relative, resolve } from "../../support/paths.ts";
import type { StoredDefine } from "./schema.ts";

type Argv = StoredDefine["operation"];

export function storeDefine(define: Define, relativeTo?: string): StoredDefine {
  const project = relativeTo && projectOf(define, relativeTo);
  const place = (path: string): string => {
    if (!relativeTo) return path;
    const way = relative(relativeTo, path);
    return way.startsWith("../") ? way : `./${way}`;
  };
  const isProjectPath = (word: string): boolean =>
    !!project && word.startsWith("/") && (isWithin(word, define.state) || (project !== "/" && isWithin(word, project)));
  const argvOf = ([program, ...rest]: string[]): Argv => [
    isProjectPath(program) ? place(program) : program,
    ...rest.map((word) => isProjectPath(word) && resolve(word) === word ? { path: place(word) } : word),
  ];
  return spellDefine(define, place, argvOf);
}

/** With each path as `place` gives it, and each command as `argvOf` does. */
export function spellDefine(
  define: Define,
  place: (path: string) => string,
  argvOf: (argv: string[]) => Argv,
): StoredDefine {
  const { setup, check, rival, server, recovery, configPath } = define;
  return {
    state: place(define.state),
    operation: argvOf(define.operation),
    setup: setup && argvOf(setup),
    check: check && argvOf(check),
    rival: rival && argvOf(rival),
    marker: define.marker,
    expected_status: define.expectedStatus,
    cwd: place(define.cwd),
    // An empty table is left out, so that the case's version and its hash in shadow mode stay as they were.
    env: Object.keys(define.env).length ? define.env : undefined,
    scratch: define.scratch,
    apparatus: define.apparatus,
    invariant: define.invariants,
    // So is the default.
    judge: define.judge === defaultJudge(define) ? undefined : define.judge,
    protect: define.protect.map(place),
    server: server && mapServer(server, argvOf),
    recovery: recovery && { command: argvOf(recovery.command), check: argvOf(recovery.check) },
    config: configPath && place(configPath),
  };
}

/** An argument that holds the state's absolute path in a way that cannot be made relative. */
export function unportableWord(define: Define): string | undefined {
  return commandsOf(define).flat().find((word) => word.includes(define.state) && resolve(word) !== word);
}

/** The name of a variable that holds the state's absolute path. Values are stored as written. */
export function unportableVariable({ env, state }: Define): string | undefined {
  return Object.keys(env).find((name) => env[name].includes(state));
}

/** Relative paths start at `base`, the case's own directory. */
export function restoreDefine({ config, ...stored }: StoredDefine, base: string): Define {
  const argvOf = (argv: Argv): string[] =>
    argv.map((word, index) =>
      typeof word !== "string"
        ? resolve(base, word.path)
        : index === 0 && word.includes("/")
        ? resolve(base, word)
        : word
    );
  const { setup, check, rival, server, recovery } = stored;
  const define = parseDefine({
    ...stored,
    state: resolve(base, stored.state),
    cwd: stored.cwd && resolve(base, stored.cwd),
    protect: [stored.protect ?? []].flat().map((path) => resolve(base, path)),
    operation: argvOf(stored.operation),
    setup: setup && argvOf(setup),
    check: check && argvOf(check),
    rival: rival && argvOf(rival),
    server: server && mapServer(server, argvOf),
    recovery: recovery && { command: argvOf(recovery.command), check: argvOf(recovery.check) },
  }, (keys) => `In the case, "define.${keys.join(".")}"`);
  return { ...define, configPath: config && resolve(base, config) };
}

/** The directory that holds the case, the config and where the commands run. */
function projectOf({ cwd, configPath, basedOn }: Define, caseDirectory: string): string {
  let project = caseDirectory;
  while (!isWithin(configPath ?? basedOn?.configPath ?? cwd, project)) project = dirname(project);
  return project;
}
