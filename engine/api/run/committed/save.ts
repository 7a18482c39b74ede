// `run --save-define`: a define that repeats a watched command in any checkout of its project.
import { type Bytes, fromText, toArray, toText } from "../../../../ffi/bytes.ts";
import { tomlCommand, tomlInlineTable, tomlValue } from "../../../define/config_text.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { isWithin, join, relative } from "../../../support/paths.ts";
import { hasSecretName } from "../../../support/secret_names.ts";
import { listing } from "../../../support/words.ts";
import { obstacleToRepeating, tieToPlace, usedPaths } from "../saving/copy_plan.ts";
import { type Origin, readMovedDirectories } from "../saving/saved_define.ts";
import { scratchIn } from "../saving/saved_scratch.ts";
import { fillDefineDirectory } from "./directory.ts";
import { FIXTURE_FUNCTIONS, fixturesOf, writeFixtures } from "./fixtures.ts";
import { liveProject } from "./live_project.ts";
import { moveCommand, type MovedCommand } from "./moved_command.ts";
import { type Place, placeOf, placesOf } from "./places.ts";

/** Returns the config's path, or why there is none. `directory` is from `claimDefineDirectory`. */
export function saveCommittedDefine(
  watched: Watched,
  origin: Origin,
  directory: string,
  warn: (warning: string) => void,
): { path: string } | { obstacle: string } {
  const isBytecode = (path: Bytes): boolean => /(^|\/)__pycache__(\/|$)/.test(path);
  const changed = [...origin.touched].filter((path) => !isBytecode(path)).map((path) => `/${path}`);
  if (!changed.length) return { obstacle: "the command changed no judged file" };
  const places = obstacleToRepeating(watched, origin) ?? placesOf(watched, origin.cwd, directory, changed);
  if (typeof places === "string") return { obstacle: places };
  readMovedDirectories(watched, origin.touched);
  const fixtures = fixturesOf(watched, places, changed), stored = [...fixtures.old.keys(), ...fixtures.companions];
  const command = moveCommand(watched, origin, places, [...changed, ...stored, fromText(origin.cwd)]);
  if (typeof command === "string") return { obstacle: command };
  const [{ kind, real: top }] = places;
  const used = usedPaths(watched, top).filter((path) => !isBytecode(path));
  const tie = tieToPlace(watched, origin, top, kind === "project" ? used : [], changed);
  if (tie) return { obstacle: tie };
  const live = kind === "project"
    ? liveProject(top, used.filter((path) => path === ".git/HEAD" || !fixtures.old.has(join(top, path))), directory)
    : undefined;
  const scratch = places.flatMap((place) => {
    const touched = [...origin.touched].filter((path) => placeOf(places, `/${path}`) === place);
    const patterns = origin.scratch.filter((pattern) => place === places[0] || !isWithin(fromText(`/${pattern}`), top));
    return scratchIn(toText(place.real), patterns, touched).map((pattern) => join(place.inState, pattern));
  });

  let secrets: string[] = [];
  fillDefineDirectory(directory, (staging) => {
    const lines = writeFixtures(watched, places, fixtures, fromText(origin.cwd), `${staging}/fixtures`);
    Deno.writeFileSync(`${staging}/setup.sh`, toArray(setupScript(live?.script, lines)), { mode: 0o755 });
    const config = configText(command, places[0], directory, watched.recording.ending.code!, scratch);
    secrets = Array.from(Deno.readDirSync(`${staging}/fixtures`), ({ name }) => `fixtures/${name}`).filter(
      hasSecretName,
    );
    for (const [name, text] of Object.entries({ ...gitFiles(secrets), "sideeye.toml": config })) {
      Deno.writeTextFileSync(`${staging}/${name}`, text);
    }
  });

  const isForeign = (path: Bytes): boolean => placeOf(places, path)!.kind !== "project";
  const foreign = [...stored].filter((path) =>
    isForeign(path) && (fixtures.old.get(path)?.kind === "file" || !fixtures.old.has(path))
  );
  [
    ...listing(
      "Git ignores the fixtures that may hold secrets",
      secrets,
      toText,
      "a clone needs them: put made-up values in each, then delete its line from the define's .gitignore",
    ),
    ...listing("The fixtures copy files from outside the project", foreign, toText, "read them before you commit"),
    ...listing(
      "The define lacks files that the command read",
      fixtures.leftOut,
      toText,
      "have setup.sh make any that it needs",
    ),
    ...listing(
      "The command used files that git does not track",
      live?.untracked ?? [],
      toText,
      "a clone must have them too",
    ),
    ...listing("The define names paths of this machine's", command.unmoved.map(fromText), toText),
  ].forEach((warning) => warn(warning));
  return { path: `${directory}/sideeye.toml` };
}

/** The project's own rules must neither leave a fixture out nor change its bytes. */
function gitFiles(secrets: string[]): Record<string, string> {
  const rules = ["/state/", "!/.git*", "!/sideeye.toml", "!/setup.sh", "!/fixtures/", "!/fixtures/*"];
  return {
    ".gitignore": `${[...rules, ...secrets.map((path) => `/${path}`)].join("\n")}\n`,
    ".gitattributes": "* -text -filter -ident -working-tree-encoding\n",
  };
}

function setupScript(copy: Bytes | undefined, lines: Bytes[]): Bytes {
  return `${
    [
      '#!/bin/sh\nset -eu\nhere=$(cd "$(dirname "$0")" && pwd -P)\ncd "$SIDEEYE_STATE_DIR"',
      ...copy ? [copy] : [],
      FIXTURE_FUNCTIONS,
      ["# The files that the command changed, as they were before it ran.", ...lines].join("\n"),
    ].join("\n\n")
  }\n`;
}

function configText(
  { operation, env }: MovedCommand,
  { kind, real }: Place,
  directory: string,
  status: number,
  scratch: string[],
): string {
  const protect = tomlValue([relative(directory, toText(real)) || "."]);
  const lines = [
    '# Saved by "sideeye run --save-define". Setup fills the state with the project as it is now, and with the old',
    "# bytes in fixtures/.",
    "",
    "[world]",
    'state = "./state"',
    "",
    "[define]",
    'cwd = "./state"',
    'setup = "./setup.sh"',
    `operation = ${tomlCommand(operation)}`,
    ...Object.keys(env).length ? [`env = ${tomlInlineTable(env)}`] : [],
    ...status ? [`expected_status = ${status}`] : [],
    'judge = "data"',
    ...scratch.length ? [`scratch = ${tomlValue(scratch)}`] : [],
    ...kind === "project"
      ? ["# The operation is stopped before it can change the real files.", `protect = ${protect}`]
      : [],
  ];
  return `${lines.join("\n")}\n`;
}
