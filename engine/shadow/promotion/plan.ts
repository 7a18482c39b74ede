// All that a promotion will do, as plain data. Making a plan changes nothing, here or on the remote.
import { Refusal } from "../../support/refusal.ts";
import { tryGit } from "../git/git.ts";
import { type CardDetail, cardNamed, detailOf } from "../inbox.ts";
import { type CommitSource, commitStep, dryRun, identityIn, treeSteps } from "./commit.ts";
import { branchesOn, commitsBeyond, type Remote, remoteOf, targetBranch } from "./remote.ts";
import { findProgram } from "../sandbox/programs.ts";
import type { Store } from "../store/store.ts";

export type PromotionKind = "branch" | "draft-pr" | "issue";

export interface Step {
  argv: ["git" | "gh", ...string[]];
  env?: Record<string, string>;
  input?: { name: string; text: string };
  /** What it must print for the promotion to go on. */
  prints?: string;
}

export interface Wording {
  title: string;
  /** Markdown, for a pull request or an issue. */
  body: string;
  /** The commit's. */
  message: string;
}

export interface PromotionRequest {
  id: string;
  kind: PromotionKind;
  wordingOf(card: CardDetail, kind: PromotionKind): Wording;
}

export interface PlannedBranch {
  name: string;
  commit: string;
  author: string;
  /** The temporary index. */
  index: string;
  /** The user's own commits that the push publishes too. */
  unpushed: string[];
  /** For a pull request: its base, and the user's own commits that it holds too. */
  target?: { name: string; lacks: string[] };
}

export interface Plan extends Wording {
  id: string;
  kind: PromotionKind;
  repository: string;
  remote: Remote | null;
  head: string;
  patch: string;
  patchHash: string;
  /** An issue has none. */
  branch: PlannedBranch | null;
  steps: Step[];
}

type Outline = Omit<Plan, "branch" | "steps">;

const GITHUB_BODY_LIMIT = 65_536;

export async function planPromotion(store: Store, { id, kind, wordingOf }: PromotionRequest): Promise<Plan> {
  const card = await cardNamed(store, id), detail = await detailOf(store, card), { top } = store.repository;
  const seeCard = `See "sideeye shadow show ${card.id}".`;
  if (detail.obstacle !== null) throw new Refusal("define_invalid", detail.obstacle, seeCard);
  const { base, patched_tree: verifiedTree } = detail.receipt!.revisions;
  const outline: Outline = {
    id: card.id,
    kind,
    repository: top,
    remote: await remoteOf(top),
    head: base,
    patch: detail.patch!,
    patchHash: detail.receipt!.patch!.sha256,
    ...wordingOf(detail, kind),
  };
  if (kind !== "branch") refuseWhatGhCannotDo(outline);

  const source = { base, patch: outline.patch, message: outline.message, time: card.repair!.time };
  const index = `${store.repository.storeDirectory}/promotion-${Deno.pid}.index`;
  const tree = await dryRun(top, treeSteps(source, index));
  if (tree !== (verifiedTree ?? tree)) {
    throw new Refusal("define_invalid", "The patch does not make the tree that was verified", seeCard);
  }
  return kind === "issue"
    ? { ...outline, branch: null, steps: [ghStep(outline, "issue", [])] }
    : await withBranch(outline, source, index, tree);
}

async function withBranch(outline: Outline, source: CommitSource, index: string, tree: string): Promise<Plan> {
  const { repository: top, remote, head } = outline, name = `sideeye/${outline.id}`, author = await identityIn(top);
  const commit = await dryRun(top, [...treeSteps(source, index), commitStep(source, tree)]);
  const branch: PlannedBranch = { name, commit, author, index, unpushed: [] };
  const steps = [...treeSteps(source, index, tree), commitStep(source, tree, commit)];
  // An earlier try may have left this very commit there.
  const isMissing = (tip: string | undefined, where: string): boolean => {
    if (!tip || tip === commit) return !tip;
    throw new Refusal("environment", `Another branch ${name} is ${where}`, "Rename or delete it, and try again.");
  };

  const local = await tryGit(top, ["rev-parse", "--verify", "--quiet", `refs/heads/${name}`]);
  if (isMissing(local.stdout.trim(), "in this repository")) steps.push({ argv: ["git", "branch", name, commit] });
  if (!remote) return { ...outline, branch, steps };

  const branches = await branchesOn(top, remote), tips = [...branches.tips];
  branch.unpushed = await commitsBeyond(top, head, remote, tips);
  if (isMissing(branches.tips.get(name), `on ${remote.name}`)) {
    // The user's settings could otherwise send tags and submodules along.
    const only = ["--no-follow-tags", "--recurse-submodules=no"];
    steps.push({ argv: ["git", "push", ...only, "--", remote.name, `${commit}:refs/heads/${name}`] });
  }
  if (outline.kind === "draft-pr") {
    const target = await targetBranch(top, branches);
    if (!target) {
      throw new Refusal("environment", `${remote.name} has no branch to merge into`, "Push your own branch first.");
    }
    const lacks = await commitsBeyond(top, head, remote, tips.filter(([each]) => each === target));
    branch.target = { name: target, lacks };
    steps.push(ghStep(outline, "pr", ["--draft", "--base", target, "--head", name]));
  }
  return { ...outline, branch, steps };
}

function ghStep({ remote, title, body }: Outline, noun: "pr" | "issue", flags: string[]): Step {
  const repository = remote!.hosted ?? remote!.address;
  return {
    argv: ["gh", noun, "create", "--repo", repository, ...flags, "--title", title, "--body-file", "-"],
    input: { name: "body", text: body },
  };
}

function refuseWhatGhCannotDo({ kind, remote, body }: Outline): void {
  const refuse = (fault: string, remedy: string): never => {
    throw new Refusal("environment", fault, `${remedy}, or promote it --as branch.`);
  };
  if (!remote) refuse(`--as ${kind} needs a remote, and this repository has none`, "Add one");
  if (!findProgram("gh")) refuse(`--as ${kind} needs gh, which is not installed`, "Install GitHub's gh");
  if (body.length > GITHUB_BODY_LIMIT) refuse("The body is longer than GitHub allows", "File it by hand");
}
