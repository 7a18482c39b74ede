// A check that fails because its own script was corrupted has proved nothing.
import { type Bytes, fromText, toExactText } from "../../../ffi/bytes.ts";
import { commandsOf, type Define } from "../../define/define.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { baseName, below, dirname, isWithin, join, parentOf } from "../../support/paths.ts";
import { filesNamedBy } from "./command_files.ts";

const MOST_SYMLINKS = 40;
const EXTENSION = /\.\w+$/;

/** The config and the commands' own files, as state-relative paths. What the operation changes is data, whoever runs it. */
export function sparedPaths(define: Define, state: string, tree: Tree, touched: ReadonlySet<Bytes>): Set<Bytes> {
  // The commands may see a copy at the state's path.
  const targetIn = (path: string): string | undefined =>
    isWithin(path, state)
      ? toExactText(tree.lookup(fromText(below(state, path)))?.target ?? "") || undefined
      : targetOf(path);
  const inState = (path: string): Bytes[] =>
    routeTo(path, targetIn).filter((step) => isWithin(step, state)).map((step) => fromText(below(state, step)));
  const isExecutable = (path: Bytes): boolean => {
    const inode = tree.lookup(path);
    return inode?.kind === "file" && (inode.attributes.mode & 0o100) !== 0;
  };
  const own = commandsOf(define).flatMap((argv) => filesNamedBy(argv, define.cwd, state)).flatMap(({ path, isRun }) => {
    const route = inState(path);
    if (!route.length || !(isRun || isExecutable(route.at(-1)!))) return [];
    return [...route, ...modulesBeside(route.at(-1)!, tree)];
  });
  return new Set([...define.configPath ? inState(define.configPath) : [], ...own.filter((path) => !touched.has(path))]);
}

/** What a script may import: the files beside it in the same language. */
function modulesBeside(script: Bytes, tree: Tree): Bytes[] {
  const extension = baseName(script).match(EXTENSION)?.[0], directory = parentOf(script);
  if (!extension || tree.lookup(script)?.kind !== "file") return [];
  const names = [...tree.lookup(directory)!.entries!.keys()];
  return names.filter((name) => name.endsWith(extension)).map((name) => join(directory, name));
}

/** Each symlink that is followed on the way to an absolute path, and then the real path. */
function routeTo(path: string, targetAt: (path: string) => string | undefined): string[] {
  const links: string[] = [], pending = path.split("/").reverse();
  let reached = "/";
  for (let name; (name = pending.pop()) !== undefined && links.length < MOST_SYMLINKS;) {
    const next = name === ".." ? dirname(reached) : name === "." ? reached : join(reached, name);
    const target = targetAt(next);
    if (target === undefined) reached = next;
    else {
      links.push(next);
      pending.push(...target.split("/").reverse());
      if (target.startsWith("/")) reached = "/";
    }
  }
  return [...links, reached];
}

function targetOf(path: string): string | undefined {
  try {
    return Deno.readLinkSync(path);
  } catch {
    // It is no symlink, or the word was no path at all.
    return undefined;
  }
}
