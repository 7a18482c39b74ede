// Runs git.
import { orUndefined } from "../../support/fallible.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Repository } from "./repository.ts";

export interface Revision {
  /** Null before the first commit. */
  commit: string | null;
  /** Whether a tracked file differs from the commit. */
  dirty: boolean;
}

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
}

export interface Finished {
  code: number;
  stdout: string;
  stderr: string;
}

export const PIPED = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;

/** A git hook sets these, and they would point every command at the hook's own index or repository. */
const OF_HOOKS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

export async function tryGit(cwd: string, args: string[], { input = "", env }: GitOptions = {}): Promise<Finished> {
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !OF_HOOKS.test(name));
  const options = { args, cwd, clearEnv: true, env: { ...Object.fromEntries(inherited), ...env }, ...PIPED };
  const child = orUndefined(() => new Deno.Command("git", options).spawn());
  if (!child) throw new Refusal("environment", "Shadow mode needs git, which cannot be started", "Install git.");
  return await finish(child, input);
}

/** Gives a child whose streams are all piped its input, and waits for its end. */
export async function finish(child: Deno.ChildProcess, input: string): Promise<Finished> {
  // Writing fails only where it has already ended, which its status tells.
  const written = new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([child.output(), written]), decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** Returns its output, untrimmed. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(cwd, args, options);
  if (code === 0) return stdout;
  const verb = args.find((word) => /^[a-z-]+$/.test(word) && word[0] !== "-");
  throw new Refusal("environment", `git ${verb} failed: ${stderr.trim()}`, "Remove that cause, and try again.");
}

export async function headOf({ top }: Repository): Promise<string | null> {
  return (await tryGit(top, ["rev-parse", "--verify", "--quiet", "HEAD"])).stdout.trim() || null;
}

export async function revisionOf(repository: Repository): Promise<Revision> {
  const status = git(repository.top, ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
  const [commit, changes] = await Promise.all([headOf(repository), status]);
  return { commit, dirty: changes !== "" };
}
