// How a working tree differs from its commit. Paths are relative to its top.
import { git, headOf, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface WorkingTree {
  commit: string | null;
  /** Tracked files that differ from the commit. */
  changed: string[];
}

const records = (output: string): string[] => output.split("\0").filter(Boolean);

export async function workingTreeOf(repository: Repository): Promise<WorkingTree> {
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"];
  const [commit, status] = await Promise.all([headOf(repository), git(repository.top, args)]);
  return { commit, changed: records(status).map((record) => record.slice("XY ".length)) };
}

export async function trackedFiles(top: string): Promise<string[]> {
  return records(await git(top, ["ls-files", "-z"]));
}

/** Ignored ones too. A directory with no tracked file stands for all that it holds. */
export async function untrackedPaths(top: string): Promise<string[]> {
  return records(await git(top, ["ls-files", "-z", "--others", "--directory"])).map((path) => path.replace(/\/$/, ""));
}

export async function ignoredPaths(top: string, paths: string[]): Promise<Set<string>> {
  // Without "./", a name that starts with a colon would be a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const { code, stdout } = await tryGit(top, ["check-ignore", "-z", "--stdin"], { input });
  // Where git cannot tell, any of them may be a secret.
  return new Set(code > 1 ? paths : records(stdout).map((path) => path.slice(2)));
}
