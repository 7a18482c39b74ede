// Where a promotion goes, and what is there already. It only reads.
import { resolve } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import { git, tryGit } from "../git/git.ts";

export interface Remote {
  name: string;
  /** Where a push goes, without credentials. */
  address: string;
  /** HOST/OWNER/REPO, where the address has that shape. */
  hosted: string | null;
}

export interface RemoteBranches {
  /** Commits, by branch name. */
  tips: Map<string, string>;
  defaultBranch?: string;
}

/** Takes the user, the password and the query out of every URL in `text`. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^\s/]*@/g, "$1").replace(/(:\/\/[^\s?]*)\?[^\s']*/g, "$1");
}

export function hostedNameOf(address: string): string | null {
  const [, host, path] = /^(?:https?|ssh|git):\/\/([^/:]+)(?::\d+)?\/(.*)$/.exec(address) ??
    /^(?:[^/@]+@)?([^/:]+):(?!\/)(.*)$/.exec(address) ?? [];
  const name = path?.replace(/(\.git)?\/?$/, "");
  return name && /^[\w.-]+\/[\w.-]+$/.test(name) ? `${host}/${name}` : null;
}

async function linesOf(top: string, args: string[]): Promise<string[]> {
  return (await tryGit(top, args)).stdout.split("\n").filter(Boolean);
}

async function currentBranch(top: string): Promise<string | undefined> {
  return (await linesOf(top, ["branch", "--show-current"]))[0];
}

/** The remote that `git push` would choose, or else the only one. */
export async function remoteOf(top: string): Promise<Remote | null> {
  const names = await linesOf(top, ["remote"]), branch = await currentBranch(top);
  if (!names.length) return null;
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const configured = (await Promise.all(keys.map((key) => linesOf(top, ["config", "--get", key])))).flat();
  const name = [...configured, "origin", ...names.length === 1 ? names : []].find((each) => names.includes(each));
  const choose = 'Name one with a single address: "git config remote.pushDefault NAME".';
  if (!name) throw new Refusal("environment", `None of the remotes ${names.join(", ")} is the default`, choose);
  const urls = await linesOf(top, ["remote", "get-url", "--push", "--all", "--", name]);
  if (urls.length !== 1) throw new Refusal("environment", `"${name}" pushes to ${urls.length} addresses`, choose);
  // Left relative, a path could read as OWNER/REPO.
  const address = /^[^/]+:/.test(urls[0]) ? withoutCredentials(urls[0]) : resolve(top, urls[0]);
  return { name, address, hosted: hostedNameOf(address) };
}

/** Asks the remote itself, since what was last fetched may be out of date. */
export async function branchesOn(top: string, { name, address }: Remote): Promise<RemoteBranches> {
  const [[fetchUrl], [pushUrl]] = await Promise.all(
    [[], ["--push"]].map((flags) => linesOf(top, ["remote", "get-url", ...flags, "--", name])),
  );
  const asked = fetchUrl === pushUrl ? name : pushUrl;
  const { code, stdout, stderr } = await tryGit(top, ["ls-remote", "--symref", "--", asked, "HEAD", "refs/heads/*"]);
  if (code !== 0) {
    const fault = `Cannot read the remote ${address}: ${withoutCredentials(stderr.trim().split("\n")[0])}`;
    throw new Refusal("environment", fault, "Remove that cause, and try again.");
  }
  const tips = stdout.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.*)$/gm);
  return {
    tips: new Map(Array.from(tips, ([, commit, branch]) => [branch, commit])),
    defaultBranch: /^ref: refs\/heads\/(.*)\tHEAD$/m.exec(stdout)?.[1],
  };
}

/** What a pull request asks to be merged into: the current branch's counterpart, or else the remote's default. */
export async function targetBranch(top: string, { tips, defaultBranch }: RemoteBranches): Promise<string | undefined> {
  const branch = await currentBranch(top), [upstream] = await linesOf(top, ["config", `branch.${branch}.merge`]);
  return [branch, upstream?.replace("refs/heads/", ""), defaultBranch].find((name) => name && tips.has(name));
}

/** A line for each commit up to `head` that none of the remote's `tips` is known to hold. */
export async function commitsBeyond(
  top: string,
  head: string,
  { name }: Remote,
  tips: [branch: string, commit: string][],
): Promise<string[]> {
  const found = await git(top, ["cat-file", "--batch-check"], { input: tips.map(([, tip]) => `${tip}\n`).join("") });
  // A tip that was never fetched cannot be followed, so the last one that was stands in for it.
  const known = tips.map(([branch, tip]) => found.includes(`${tip} missing`) ? `refs/remotes/${name}/${branch}` : tip);
  const input = [head, ...known.map((tip) => `^${tip}`), ""].join("\n");
  const log = ["log", "--no-show-signature", "--format=%h %s", "--ignore-missing", "--stdin"];
  return (await git(top, log, { input })).split("\n").filter(Boolean);
}
