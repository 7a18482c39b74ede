// The files of a define that a commit lacks, or has in another version. They are read from where the user keeps them.
import type { Define } from "../../define/define.ts";
import { below, dirname, isWithin } from "../../support/paths.ts";
import { firstBytes, homeDirectory, lstatIfPresent, realPath, temporaryDirectory } from "../../support/places.ts";
import { ignoredPaths } from "../git/working_tree.ts";
import { hasSecretName } from "../../support/secret_names.ts";
import { isCode } from "../observer/file_kinds.ts";
import { isCompiled, outsideDirectoryOf, pathsNamedBy } from "../observer/guards.ts";
import { isTemporary } from "../observer/run_case.ts";
import { listFiles } from "./listing.ts";

export interface Checkout {
  top: string;
  isUntracked(path: string): boolean;
  isDependency(path: string): boolean;
}

/** Absolute paths, in the checkout or beside a config outside it. */
export interface DefineFiles {
  files: string[];
  /** Those that no copy gets, since their names are those of secrets. */
  withheld: string[];
}

/** `hasBuild` says that a build makes the program. */
export async function filesOfDefine(define: Define, checkout: Checkout, hasBuild: boolean): Promise<DefineFiles> {
  const { top, isUntracked, isDependency } = checkout, outside = outsideDirectoryOf(define, top);
  const { ofCommands, ofJudges, ofProgram, directories } = pathsNamedBy(define, top), { configPath, state } = define;
  const isUncommitted = (path: string): boolean => !isWithin(path, top) || isUntracked(path);
  // Fixtures, and all of a define that has a directory to itself.
  const own = configPath && (!outside || isTemporary(define)) ? [dirname(configPath)] : [];
  // Nothing tells what is secret outside the repository, so of a directory that is not the define's alone, little is taken.
  const isShared = outside &&
    [top, homeDirectory() ?? top, temporaryDirectory()].some((path) => isWithin(path, outside));
  const isNamedScript = (path: string): boolean => path === configPath || ofCommands.includes(path) && isCode(path);
  const isAllowed = (path: string): boolean =>
    !isDependency(path) && (!isShared || isWithin(path, top) || isNamedScript(path));
  const held = [...directories, ...own].filter((path) => isUncommitted(path) && isAllowed(path) && lstatIfPresent(path))
    .flatMap((directory) => [...listFiles(directory).keys()].map((path) => `${directory}/${path}`))
    .filter((path) => !isWithin(path, state));
  // A program that was built here would be the one without the patch.
  const drivers = hasBuild ? [] : ofProgram.filter(isUncommitted);
  const named = [...new Set([...ofJudges, ...held, ...drivers])].filter(isAllowed);
  const files = named.filter((path) =>
    !hasSecretName(path) && realPath(dirname(path)) === dirname(path) &&
    !(lstatIfPresent(path)?.isFile && isUncommitted(path) && isCompiled(firstBytes(path, 4)))
  );
  const ignored = await ignoredPaths(top, files.filter((path) => isWithin(path, top)).map((path) => below(top, path)));
  const isIgnored = (path: string): boolean => isWithin(path, top) && ignored.has(below(top, path));
  // What is ignored may be a secret. A define that is ignored as a whole still needs the scripts that it names itself.
  const isWanted = (path: string): boolean =>
    configPath !== undefined && isIgnored(configPath) && isNamedScript(path) && !ofProgram.includes(path);
  return {
    files: files.filter((path) => !isIgnored(path) || isWanted(path)),
    withheld: named.filter((path) => hasSecretName(path) && isUncommitted(path)),
  };
}
