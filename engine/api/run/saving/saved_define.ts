// After `run` finds a failure: a define that does the same in a scratch copy, where it can be killed and replayed.
import { type Bytes, fromText, toArray } from "../../../../ffi/bytes.ts";
import { tomlCommand, tomlValue } from "../../../define/config_text.ts";
import { subtree } from "../../../journal/tree/subtree.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { writeTree } from "../../../state/disk/write_tree.ts";
import { below, isWithin, relative } from "../../../support/paths.ts";
import { shellWord } from "../../../support/words.ts";
import { type Command, type CopyPlan, planCopy } from "./copy_plan.ts";
import { scratchIn } from "./saved_scratch.ts";

export interface Origin extends Command {
  /** Relative to the root of the file system, as the journal's paths are. */
  touched: ReadonlySet<Bytes>;
  scratch: string[];
  work: string;
  /** Where --save-define points. */
  defineDirectory?: string;
}

/** Returns the config's path, or why the command cannot run in a copy. */
export function saveDefine(watched: Watched, origin: Origin): { path: string } | { obstacle: string } {
  const { start, final, ending } = watched.recording;
  Deno.mkdirSync(`${origin.work}/defines`, { recursive: true });
  const directory = Deno.makeTempDirSync({ dir: `${origin.work}/defines`, prefix: "run-" }),
    copy = `${directory}/state`;
  const changed = [...origin.touched].map((path) => `/${path}`),
    plan = planCopy(watched, origin, changed, copy);
  if (typeof plan === "string") return Deno.removeSync(directory), { obstacle: plan };

  readMovedDirectories(watched, origin.touched);
  const base = fromText(plan.base), old = start.lookup(below("/", base));
  if (!old) return Deno.removeSync(directory), { obstacle: `the command itself made "${plan.base}"` };
  const replaced = changed.filter((path) => path !== base && isNewHere(path)).map((path) => below(base, path));
  writeTree(fromText(`${directory}/old`), subtree(start, old));
  const writeList = (name: string, paths: Bytes[]): void =>
    Deno.writeFileSync(`${directory}/${name}`, toArray(paths.map((path) => `./${path}\0`).join("")));
  const oldDirectories = [...start.walk("", old)].filter(([path, { kind }]) => path && kind === "directory").map((
    [path],
  ) => path);
  const parents = replaced.flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index)));
  writeList("directories", [...new Set([...oldDirectories, ...parents])].sort());
  writeList("changed-paths", replaced);
  if (plan.only) writeList("used-paths", plan.only);
  Deno.mkdirSync(plan.cwd.startsWith(copy) ? plan.cwd : copy, { recursive: true });
  Deno.writeTextFileSync(`${directory}/setup.sh`, setupScript(plan), { mode: 0o755 });
  const scratch = scratchIn(plan.base, origin.scratch, origin.touched);
  Deno.writeTextFileSync(`${directory}/sideeye.toml`, configText(plan, directory, ending.code!, scratch));
  return { path: `${directory}/sideeye.toml` };

  function isNewHere(path: Bytes): boolean {
    const before = start.lookup(below("/", path)), after = final.lookup(below("/", path));
    return after !== undefined && (after.kind !== "directory" || after.id !== before?.id);
  }
}

/** A directory that was renamed has not been read, and its old place is now empty. */
export function readMovedDirectories({ recording: { start, final }, scope }: Watched, touched: Iterable<Bytes>): void {
  for (const path of touched) {
    const before = start.lookup(path);
    if (before?.kind === "directory" && final.lookup(path)?.id !== before.id) scope.adoptAllBelow(before.id);
  }
}

function setupScript({ base, only }: CopyPlan): string {
  const [which, paths] = only
    ? [". It is large, so only what the command used", '--null --no-recursion -T "$here/used-paths"']
    : ["", "."];
  return `#!/bin/sh
set -eu
here=$(dirname "$0")
cd "$SIDEEYE_STATE_DIR"

# The project as it is now, so that a fix is picked up${which}.
tar -cf - --format=posix --mode=u+w --ignore-failed-read -C ${shellWord(base)} ${paths} | tar -xpf -

# A directory that has become a symlink would lead what follows to real files.
chmod u+rwx .
xargs -0 sh -ec 'for d; do if [ -d "$d" ] && [ ! -L "$d" ]; then chmod u+rwx "$d"; else rm -f "$d"; fi; done' sh <"$here/directories"

# The files that the command changed, as they were before it ran.
xargs -0 rm -rf <"$here/changed-paths"
cp -pRP --remove-destination "$here/old/." .
`;
}

function configText({ base, cwd, argv }: CopyPlan, directory: string, status: number, scratch: string[]): string {
  const lines = [
    '# Saved by "sideeye run". The command runs in a copy of its directory, with the old bytes put back.',
    "",
    "[world]",
    'state = "./state"',
    "",
    "[define]",
    'setup = "./setup.sh"',
    `cwd = ${tomlValue(isWithin(cwd, directory) ? `./${relative(directory, cwd)}` : cwd)}`,
    `operation = ${tomlCommand(argv)}`,
    ...status ? [`expected_status = ${status}`] : [],
    'judge = "data"',
    ...scratch.length ? [`scratch = ${tomlValue(scratch)}`] : [],
    "# The operation is stopped before it can change the real files.",
    `protect = ${tomlValue([base])}`,
  ];
  return `${lines.join("\n")}\n`;
}
