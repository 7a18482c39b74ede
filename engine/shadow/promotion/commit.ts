// The commands that make a patch's commit beside the user's work, and their dry run.
import { Refusal } from "../../support/refusal.ts";
import { type Finished, tryGit } from "../git/git.ts";
import type { Step } from "./plan.ts";
import { withScratchGit } from "./scratch_git.ts";

export interface CommitSource {
  base: string;
  patch: string;
  message: string;
  /** Fixed, so that a second try makes the same commit and can go on from where the first stopped. */
  time: string;
}

export function treeSteps({ base, patch }: CommitSource, index: string, tree?: string): Step[] {
  const env = { GIT_INDEX_FILE: index }, input = { name: "patch", text: patch };
  return [
    { argv: ["git", "read-tree", base], env },
    { argv: ["git", "apply", "--cached", "--unidiff-zero", "--whitespace=nowarn"], env, input },
    { argv: ["git", "write-tree"], env, prints: tree },
  ];
}

export function commitStep({ base, message, time }: CommitSource, tree: string, commit?: string): Step {
  const date = `${Math.floor(Date.parse(time) / 1000)} +0000`, input = { name: "message", text: message };
  const env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  return { argv: ["git", "commit-tree", tree, "-p", base], env, input, prints: commit };
}

/**
 * Runs git's steps with an index and objects that are thrown away, and returns what the last one printed. That lets a
 * plan name its tree and commit while the repository is still untouched.
 */
export function dryRun(top: string, steps: Step[]): Promise<string> {
  return withScratchGit(top, async (scratch) => {
    let printed = "";
    for (const { argv, env, input } of steps) printed = await scratch("plan", argv.slice(1), input?.text, env);
    return printed.trim();
  });
}

/** The commit's author. What git would guess from the host's name is nobody's identity. */
export async function identityIn(top: string): Promise<string> {
  const ask = (name: string): Promise<Finished> => tryGit(top, ["-c", "user.useConfigOnly=true", "var", name]);
  const identities = await Promise.all([ask("GIT_AUTHOR_IDENT"), ask("GIT_COMMITTER_IDENT")]);
  if (identities.every(({ code }) => code === 0)) return identities[0].stdout.replace(/>[^>]*$/, ">");
  throw new Refusal("environment", "git has no identity to commit with", "Set user.name and user.email in git config.");
}
