// All that a checkout has installed: its dependencies, the interpreters that they need, and where its programs are.
import type { Define } from "../../../define/define.ts";
import { commandsOf } from "../../../define/define.ts";
import { orUndefined } from "../../../support/fallible.ts";
import { baseName, below, dirname, isWithin, join } from "../../../support/paths.ts";
import { realPath } from "../../../support/places.ts";
import { trackedFiles, untrackedPaths } from "../../git/working_tree.ts";
import type { Mount } from "../../sandbox/plan.ts";
import { findProgram } from "../../sandbox/programs.ts";
import { SYSTEM_PATH } from "../../sandbox/start_script.ts";
import { isSystemPath } from "../../sandbox/view.ts";
import { dependenciesIn, isVirtualEnvironment } from "./dependencies.ts";
import { entryPointOf, installedByNpm, installedByPip, type InstalledSource, moduleAmong } from "./installed_source.ts";
import { basePythonOf, interpreterMounts } from "./interpreters.ts";

/** All paths are absolute, and the same on the host as in a sandbox. */
export class Installation {
  readonly dependencies: string[];
  readonly installedSource: InstalledSource[];
  readonly interpreters: Mount[];
  /** For PATH. None of them can be changed by a patch, which could otherwise replace a tool that the check runs. */
  readonly searchPath: string[];
  readonly #tracked: string[];
  readonly #untracked: string[];

  static async find(top: string, define: Define, newDirectory: () => string): Promise<Installation> {
    const [tracked, untracked] = await Promise.all([trackedFiles(top), untrackedPaths(top)]);
    return new Installation(top, define, tracked, untracked, newDirectory);
  }

  private constructor(
    readonly top: string,
    define: Define,
    tracked: string[],
    untracked: string[],
    newDirectory: () => string,
  ) {
    this.#tracked = tracked.map((path) => join(top, path));
    this.#untracked = untracked.map((path) => join(top, path));
    const inside = dependenciesIn(top, untracked), used = usedEnvironments(define);
    // Scripts name an environment by its real path, where a link in the checkout leads to it.
    const outside = [...used, ...inside.map((path) => realPath(path))]
      .filter((path) => !isWithin(realPath(path), top) && !isWithin(top, realPath(path)) && !isSystemPath(path));
    this.dependencies = [...new Set([...inside, ...outside])];
    const environments = this.dependencies.filter(isVirtualEnvironment);
    this.installedSource = [
      ...environments.flatMap((path) => installedByPip(path, top, this.#tracked)),
      ...installedByNpm(top, this.#tracked),
    ].filter(({ installed }) => this.isDependency(installed));

    const found = this.#tracked.some((path) => /\/package\.json$|\.[cm]?js$/.test(path)) && findProgram("node");
    // A version manager's shim needs more than can be known here.
    const node = found && found.endsWith("/bin/node") && !isSystemPath(found) ? [found] : [];
    this.interpreters = [...new Set([...environments.flatMap(basePythonOf), ...node])]
      .flatMap((program) => interpreterMounts(program, newDirectory))
      .filter(({ inside }) => !this.isDependency(inside) && !isWithin(top, inside))
      .filter(({ inside }) => !isWithin(inside, top) || this.isUntracked(inside));

    const isAround = (path: string): boolean => dirname(path) === top || isWithin(define.cwd, dirname(path));
    const environment = used.find((path) => this.isDependency(path)) ?? environments.findLast(isAround);
    this.searchPath = [
      ...environment ? [`${environment}/bin`] : [],
      ...node.map((path) => dirname(path)),
      ...SYSTEM_PATH.split(":"),
      ...inside.filter((path) => baseName(path) === "node_modules" && isAround(path)).map((path) => `${path}/.bin`)
        .reverse(),
    ];
  }

  readonly isDependency = (path: string): boolean => this.dependencies.some((each) => isWithin(path, each));
  readonly isUntracked = (path: string): boolean => this.#untracked.some((each) => isWithin(path, each));

  /** The project's own file that a path among the dependencies stands for, such as a workspace's program in `.bin`. */
  sourceOf(path: string): string | undefined {
    const real = orUndefined(() => Deno.realPathSync(path));
    if (!real || !this.isDependency(real)) return real;
    const copied = this.installedSource.find(({ installed }) => isWithin(real, installed));
    if (copied) return join(copied.source, below(copied.installed, real));
    return entryPointOf(real).map((module) => moduleAmong(this.#tracked, module)).find(Boolean);
  }
}

/** Those that the define's commands name, and the one that is active. Poetry and others keep them outside. */
function usedEnvironments(define: Define): string[] {
  const named = commandsOf(define).map(([program]) => dirname(dirname(program)));
  return [...named, Deno.env.get("VIRTUAL_ENV") ?? ""]
    .filter((path) => path.startsWith("/") && isVirtualEnvironment(path));
}
