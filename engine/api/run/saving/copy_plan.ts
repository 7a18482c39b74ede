// Whether a watched command can run again in a copy of its directory, and how.
import { type Bytes, fromText, toText } from "../../../../ffi/bytes.ts";
import { tolerating } from "../../../../ffi/errno.ts";
import { BY_PATH, closing, list, Open, open, readAll, readLink, stat } from "../../../../ffi/files.ts";
import { LONGEST_PATH } from "../../../record/watch/long_paths.ts";
import type { Watched } from "../../../record/watch/watch.ts";
import { isCache } from "../../../state/caches.ts";
import { baseName, below, dirname, isWithin, join, resolve } from "../../../support/paths.ts";
import { realPath } from "../../../support/places.ts";

export interface Command {
  argv: string[];
  cwd: string;
  /** Whether only the files under --state were judged. */
  isNarrowed: boolean;
}

export interface CopyPlan {
  /** The real directory that the copy stands in for. */
  base: string;
  /** Where the command runs, in the copy or not. */
  cwd: string;
  argv: string[];
  /** Relative to `base`: what the command looked at. Undefined where the whole directory is small enough to copy. */
  only?: Bytes[];
}

/** Up to here the whole directory is copied, so that a fix may use files that the command did not. */
const SMALL = { entries: 2000, bytes: 64 * 2 ** 20 };
const LARGEST_SEARCHED_FILE = 4 * 2 ** 20;

/** Returns the plan, or why there is none. `changed` is absolute, and `copy` is where the copy will be. */
export function planCopy(
  watched: Watched,
  command: Command,
  changed: Bytes[],
  copy: string,
): CopyPlan | string {
  const { argv, cwd } = command, { inputs } = watched, obstacle = obstacleToRepeating(watched, command);
  if (obstacle) return obstacle;
  const base = baseOf(cwd, changed), baseBytes = fromText(base);
  if (base === "/") return "the files that it changed share no directory";

  const isHere = isWithin(cwd, base), moved = mover(base, copy);
  const movedWord = (word: string): string => {
    const path = resolve(cwd, word), leavesCopy = !isHere || word.split("/").includes("..");
    const isUsedPath = word !== "" && !word.startsWith("/") &&
      (inputs.paths.has(fromText(path)) || changed.includes(fromText(path)));
    return moved(leavesCopy && isUsedPath ? join(realPath(dirname(path)), baseName(path)) : word);
  };
  const variables = Object.entries(Deno.env.toObject())
    .filter(([name, value]) => !/^(_|OLDPWD|PWD)$/.test(name) && moved(value) !== value)
    .map(([name, value]) => `${name}=${moved(value)}`);
  const words = [moved(argv[0].includes("/") ? resolve(cwd, argv[0]) : argv[0]), ...argv.slice(1).map(movedWord)];
  if (!isHere && !variables.length && !words.some((word) => word.includes(copy))) {
    return `it changed files in "${base}", and nothing on its command line says where that is`;
  }
  const used = usedPaths(watched, baseBytes), tie = tieToPlace(watched, command, baseBytes, used, changed);
  if (tie) return tie;
  const newCwd = isHere ? join(copy, below(base, cwd)) : cwd;
  return {
    base,
    cwd: newCwd,
    argv: variables.length ? ["env", ...variables, ...words] : words,
    only: isSmall(baseBytes) && !isWithin(copy, base) ? undefined : used,
  };
}

/** Why the command cannot run again anywhere, if it cannot. */
export function obstacleToRepeating(watched: Watched, { argv, isNarrowed }: Command): string | undefined {
  const { recording: { ending, outsideWrites }, inputs } = watched;
  if (ending.signal !== undefined) return "the command was killed by a signal";
  if (inputs.hasReadStdin) return "the command reads its standard input, and an explored one gets none";
  if (argv.some((word) => /\p{Surrogate}/u.test(word))) return "an argument is not UTF-8, which a config cannot hold";
  for (const [, path] of watched.scope.touchedNames()) {
    if (path.length > LONGEST_PATH) return "a path is too long for a setup script to copy";
  }
  const repeated = isNarrowed ? outsideWrites.find((path) => !isCache(path)) : undefined;
  if (repeated) return `each further run would change "${toText(repeated)}" again, outside --state`;
}

/** Why the command would not keep to a copy of `base`, if it would not. `used` is from `usedPaths`. */
export function tieToPlace(
  { inputs, scope }: Watched,
  { argv, cwd }: Command,
  base: Bytes,
  used: Bytes[],
  changed: Bytes[],
): string | undefined {
  const named = argv.map((word) => fromText(resolve(cwd, word))).filter((path) => !isWithin(base, path));
  const above = isWithin(fromText(cwd), base) &&
    [...inputs.upwardPaths].find((path) =>
      !isWithin(path, base) && !isWithin(base, path) && !named.some((top) => isWithin(path, top)) &&
      tolerating(() => stat(BY_PATH, path))
    );
  if (above) return `it reads "${toText(above)}" by a relative path, which a copy would lack`;
  const anchor = used.find((path) => leadsBack(join(base, path), base, changed, scope.usedAbsolutePaths));
  if (anchor !== undefined) return `"${toText(anchor)}" holds the absolute path of the real files`;
}

/** Replaces the directory's absolute path in a text, also as the shell spells it where a symlink led there. */
function mover(base: string, copy: string): (text: string) => string {
  const spelt = Deno.env.get("PWD"),
    names = spelt?.startsWith("/") && realPath(spelt) === base ? [spelt, base] : [base];
  const asWord = new RegExp(`(?<![\\w./-])(${names.map(escapeRegExp).join("|")})(?![\\w.-])`, "g");
  return (text) => text.replace(asWord, () => copy);
}

/** The working directory where that holds every change, and otherwise the nearest directory that does. */
function baseOf(cwd: string, changed: Bytes[]): string {
  const holdsAll = (directory: string): boolean => changed.every((path) => isWithin(path, fromText(directory)));
  let base = cwd !== "/" && holdsAll(cwd) ? cwd : dirname(toText(changed[0]));
  while (!holdsAll(base)) base = dirname(base);
  return base;
}

/** What exists of the paths that the command named, with their directories, and with what their symlinks lead to. */
export function usedPaths({ inputs }: Watched, base: Bytes): Bytes[] {
  const used = new Set<Bytes>();
  const add = (path: Bytes, hops: number): void => {
    if (!isWithin(path, base) || hops > 40) return;
    const names = below(base, path).split("/");
    for (let depth = 1; depth <= names.length && names[0]; depth++) {
      const part = names.slice(0, depth).join("/"),
        absolute = join(base, part),
        kind = tolerating(() => stat(BY_PATH, absolute))?.kind;
      if (kind !== "file" && kind !== "directory" && kind !== "symlink") return;
      used.add(part);
      if (kind === "symlink") {
        return add(resolve(dirname(absolute), readLink(BY_PATH, absolute), ...names.slice(depth)), hops + 1);
      }
    }
  };
  for (const path of inputs.paths) add(path, 0);
  return [...used].sort();
}

/** Whether a file, once copied, would send the command to the real files. */
function leadsBack(path: Bytes, base: Bytes, changed: Bytes[], usedAbsolutePaths: boolean): boolean {
  const status = stat(BY_PATH, path);
  if (status?.kind === "symlink") {
    const target = readLink(BY_PATH, path);
    return target[0] === "/" && changed.some((other) => isWithin(other, resolve(target)));
  }
  if (!usedAbsolutePaths || status?.kind !== "file" || status.size > LARGEST_SEARCHED_FILE) return false;
  const bytes = tolerating(() => readAll(path)) ?? "";
  // Debug information names the directory that a program was built in, so in a binary only a file's own path counts.
  return bytes.includes("\0")
    ? changed.slice(0, 100).some((other) => bytes.includes(`${other}\0`))
    : bytes.includes(base);
}

export function isSmall(base: Bytes): boolean {
  let entries = 0, bytes = 0;
  for (const pending = [base]; pending.length;) {
    const directory = pending.pop()!, names = tolerating(() => closing(open(BY_PATH, directory, Open.READ), list));
    if (!names || (entries += names.length) > SMALL.entries) return false;
    for (const path of names.map((name) => join(directory, name))) {
      const status = tolerating(() => stat(BY_PATH, path));
      if (status?.kind === "directory") pending.push(path);
      if (status?.kind === "device" || (bytes += status?.size ?? 0) > SMALL.bytes) return false;
    }
  }
  return true;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
