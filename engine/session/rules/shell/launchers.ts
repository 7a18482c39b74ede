// Programs that run another, and exit with its status.
import { groupBy } from "../../../support/maps.ts";
import { afterOptions, programOf, setOf } from "./words.ts";

const UV = `--with --with-editable --with-requirements --python -p --project --directory --package --extra --group
  --only-group --no-group --env-file --from --index --cache-dir`;
const CONDA = "-n --name -p --prefix --cwd";
const COMPOSE = "-f --file -p --project-name --profile -e --env -u --user -w --workdir -v --volume";
export const PACKAGE_OPTIONS =
  "-C --dir --prefix --cwd -F --filter --workspace --package --loglevel --reporter --workspace-concurrency";

/** The words that launch, the options that take a value, and how many operands precede the command. */
const LAUNCHERS: [words: string, valued?: string, operands?: number][] = [
  ["env", "-u --unset -C --chdir"],
  ["cross-env"],
  ["dotenv", "-e -v"],
  ["time", "-f -o"],
  ["timeout", "-s --signal -k --kill-after", 1],
  ["gtimeout", "-s --signal -k --kill-after", 1],
  ["nice", "-n"],
  ["nohup"],
  ["stdbuf", "-i -o -e"],
  ["sudo", "-u -g"],
  ["command"],
  ["exec"],
  ["caffeinate"],
  ["xvfb-run", "-s -n"],
  ["xcrun", "--sdk"],
  ["corepack"],
  ["rtk proxy"],
  ["rtk"],
  ["uv run", UV],
  ["uv tool run", UV],
  ["uvx", UV],
  ["poetry run", "-C --directory -P --project"],
  ["pipenv run"],
  ["pipx run", "--spec"],
  ["pdm run"],
  ["rye run"],
  ["hatch run"],
  ["pixi run", "-e --environment"],
  ["conda run", CONDA],
  ["mamba run", CONDA],
  ["micromamba run", CONDA],
  ["coverage run", "--source --rcfile --include --omit"],
  ["npx", "-p --package --prefix -w --workspace"],
  ["pnpx"],
  ["bunx", "-p --package"],
  ["bun x", "-p --package"],
  ["npm exec", `${PACKAGE_OPTIONS} -w`],
  ["pnpm exec", PACKAGE_OPTIONS],
  ["pnpm dlx", PACKAGE_OPTIONS],
  ["yarn exec", PACKAGE_OPTIONS],
  ["yarn dlx", PACKAGE_OPTIONS],
  ["bundle exec"],
  ["go tool"],
  ["rustup run", "", 1],
  ["direnv exec", "", 1],
  ["devbox run"],
  ["docker exec", COMPOSE, 1],
  ["docker compose exec", COMPOSE, 1],
  ["docker compose run", COMPOSE, 1],
];

const TABLE = LAUNCHERS.map(([words, valued = "", operands = 0]) => {
  const [program, ...subcommands] = words.split(" ");
  return { program, subcommands, valued: setOf(valued), operands };
});

const BY_PROGRAM = groupBy(TABLE, ({ program }) => program);

/** With one of these the launcher only describes the command, or does not wait for it. */
const DOES_NOT_RUN = /^(--help|--version|--detach|-d)$/;
const PYTHON_OPTIONS = setOf("-W -X"), MOST_LAYERS = 8;

/** The command as it is written, then what each launcher in it runs. */
export function layersOf(words: string[]): string[][] {
  const layers = [words];
  for (let inner = launchedBy(words); inner?.length && layers.length < MOST_LAYERS; inner = launchedBy(inner)) {
    layers.push(inner);
  }
  return layers;
}

function launchedBy([first, ...rest]: string[]): string[] | undefined {
  const program = programOf(first);
  if (program === "python") {
    if (rest[0]?.endsWith(".py")) return rest;
    const at = rest.indexOf("-m");
    return at < 0 || afterOptions(rest.slice(0, at), PYTHON_OPTIONS).length ? undefined : rest.slice(at + 1);
  }
  if (program === "mise" && /^(exec|x)$/.test(rest[0])) return rest.slice(Math.max(rest.indexOf("--"), 0) + 1);
  if (program === "nix" && rest.some(isCommandOption)) return rest.slice(rest.findIndex(isCommandOption) + 1);
  if (program === "node" && rest[0]?.includes("node_modules/")) {
    return [rest[0].replace(/\.[cm]?js$/, ""), ...rest.slice(1)];
  }
  if (program === "command" && /^-[vV]$/.test(rest[0])) return undefined;
  for (const { subcommands, valued, operands } of BY_PROGRAM.get(program) ?? []) {
    let words: string[] | undefined = afterOptions(rest, valued);
    for (const subcommand of subcommands) {
      words = words?.[0] === subcommand ? afterOptions(words.slice(1), valued) : undefined;
    }
    if (!words) continue;
    if (rest.slice(0, rest.length - words.length).some((word) => DOES_NOT_RUN.test(word))) return undefined;
    const start = words.findIndex((word, at) => at >= operands && !/^\w+=|^--$/.test(word));
    return start < 0 ? undefined : words.slice(start);
  }
}

function isCommandOption(word: string): boolean {
  return word === "-c" || word === "--command";
}
