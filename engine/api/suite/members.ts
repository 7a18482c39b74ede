// Which configs or cases a list of files and directories stands for.
import { loadConfig } from "../../define/config.ts";
import { textIfReadable } from "../../define/text_file.ts";
import { baseName, below, dirname, isWithin, resolve } from "../../support/paths.ts";
import { causeOf, messageOf, Refusal } from "../../support/refusal.ts";

export interface Member {
  path: string;
  /** The same in any checkout, and whatever else is in the suite. */
  key: string;
}

export interface MemberKind {
  noun: string;
  extension: string;
  /** A damaged member must count too. `isNested` is for a file further down than the directory that was named. */
  counts(name: string, text: string, isNested: boolean): boolean;
  /** Throws for a damaged one. */
  defineOf(path: string): { state: string; server?: object };
}

export const CONFIGS: MemberKind = {
  noun: "config",
  extension: ".toml",
  counts: (name, text, isNested) =>
    /(^|\.)sideeye\.toml$/.test(name) || /^\s*\[?\s*["']?(world|define)["']?\s*[\].=]/m.test(text) ||
    (!isNested && !/^(Cargo|pyproject|rustfmt|clippy|rust-toolchain|ruff|mise|bunfig|netlify)\.toml$/.test(name)),
  defineOf: (path) => loadConfig(path),
};

function statusOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    // Whoever reads it says what is wrong.
    return undefined;
  }
}

export function isDirectory(path: string): boolean {
  return statusOf(path)?.isDirectory === true;
}

/** In the order given, each directory's sorted, and each file once. Throws where a directory holds none. */
export function findMembers(given: readonly string[], kind: MemberKind): { members: Member[]; passedOver: string[] } {
  const keys = new Map<string, string>(), seen = new Set<string>(), cwd = Deno.cwd();
  for (const named of given.map((path) => resolve(path))) {
    if (!isDirectory(named)) {
      keys.set(named, keys.get(named) ?? (isWithin(named, cwd) ? below(cwd, named) : baseName(named)));
      continue;
    }
    const files = filesIn(named, kind);
    for (const path of files) seen.add(path);
    for (const path of membersAmong(files, named, kind)) keys.set(path, keys.get(path) ?? below(named, path));
  }
  return {
    members: Array.from(keys, ([path, key]) => ({ path, key })),
    passedOver: [...seen].filter((path) => !keys.has(path)),
  };
}

function filesIn(directory: string, { noun, extension }: MemberKind): string[] {
  const search = (at: string): string[] =>
    Array.from(Deno.readDirSync(at)).flatMap(({ name, isDirectory: isReal }) => {
      const path = `${at}/${name}`;
      if (name.startsWith(".") || name === "node_modules") return [];
      // Reading a FIFO would block.
      return isReal ? search(path) : name.endsWith(extension) && statusOf(path)?.isFile !== false ? path : [];
    });
  try {
    return search(directory).sort();
  } catch (error) {
    throw new Refusal(
      "environment",
      `Cannot look for ${noun}s in "${/'(\/.*)'$/s.exec(messageOf(error))?.[1] ?? directory}": ${causeOf(error)}`,
      `Make it readable, or name the ${noun}s one by one.`,
    );
  }
}

function membersAmong(files: string[], directory: string, kind: MemberKind): string[] {
  const likely = files.filter((path) => kind.counts(baseName(path), textIfReadable(path), dirname(path) !== directory));
  // What lies in another member's state is data under test, whatever it looks like.
  const states = likely.flatMap((path) => {
    try {
      const { state } = kind.defineOf(path);
      return isWithin(path, state) || isWithin(directory, state) ? [] : state;
    } catch {
      return [];
    }
  });
  const members = likely.filter((path) => !states.some((state) => isWithin(path, state)));
  if (members.length) return members;
  throw new Refusal(
    "define_invalid",
    `The directory "${directory}" holds no ${kind.noun}`,
    `Name one that holds ${kind.extension} files of Sideeye's. A suite with nothing in it would pass for no reason.`,
  );
}
