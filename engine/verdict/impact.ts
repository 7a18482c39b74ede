// What a violation would cost the user. docs/reference/judging.md states the rules.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Exploration, Judgement } from "../faults/model/fault_model.ts";
import type { Inode } from "../journal/tree/tree.ts";
import { Repositories } from "../judge/context/git.ts";
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import { countWorlds, endOf, startOf, type Window } from "../judge/rules/windows.ts";
import { storagePathOf } from "../state/private_copy.ts";
import { groupBy } from "../support/maps.ts";
import { below, dirname, isWithin, join, parentOf } from "../support/paths.ts";

/** Mildest first. */
export const IMPACTS = ["disposable", "recoverable", "regenerable", "data_loss"] as const;
export type Impact = typeof IMPACTS[number];

export interface Assessment {
  impact: Impact;
  /** Why, as a clause. */
  cause: string;
}

export type Assess = (window: Window) => Assessment;

export const severityOf = (impact: Impact): number => IMPACTS.indexOf(impact);

export async function assessor(exploration: Exploration, judgement: Judgement): Promise<Assess> {
  const { recording: { start, final }, policy, checks } = exploration, { windows } = judgement;
  const filesAt = (subject: Bytes): Bytes[] =>
    start.lookup(subject)?.kind === "directory"
      ? [...start.walk(subject)].filter(([, { kind }]) => kind !== "directory").map(([path]) => path)
      : [subject];
  const subjects = new Set(windows.flatMap(({ subject, survives }) => survives ? [] : subject ?? []));
  const inGit = await findInGit(exploration, [...subjects].flatMap(filesAt).filter((path) => !policy.disregards(path)));
  const failuresOfCheck = windows.filter(({ rule }) => rule === "checker");
  const losses = judgement.runs ? windows.filter(({ rule }) => rule === "lost") : [];
  const overlaps = (a: Window, b: Window): boolean =>
    a.span && b.span ? startOf(a) <= endOf(b) && startOf(b) <= endOf(a) : a.first <= b.last && b.first <= a.last;
  const hasCheckHeld = (window: Window): boolean =>
    !!checks?.isProved && !failuresOfCheck.some((failure) => overlaps(failure, window));

  const ofFile = (path: Bytes, window: Window): Assessment => {
    const { rule, survives, first } = window,
      isClaim = rule === "not_durable" || rule === "silent_failure",
      old = start.lookup(path);
    const recoverable = (cause: string): Assessment => ({ impact: "recoverable", cause });
    if (!isClaim && rule !== "rewritten" && policy.isDisposable(path)) {
      return { impact: "disposable", cause: "it is a cache, an ignored file, a lock or a log that nothing depends on" };
    }
    if (survives === "whole version") return recoverable("it is a whole version between the old and the new");
    // Running the command again cannot help once its input is gone.
    const canRunAgain = !losses.some((loss) => overlaps(loss, window));
    if (survives === "old content" && canRunAgain) {
      return recoverable("it is as it was, and only the change is missing");
    }
    if (survives === "copy") return recoverable(`the ${isClaim ? "" : "old or the "}new content is in another file`);
    if (survives === "old bytes within") return recoverable("its old bytes are in it, joined to others");
    if (survives === "by turns") return recoverable("each of these worlds keeps a whole version of it somewhere");
    if (rule === "too_open" || (isClaim && !final.lookup(path))) return recoverable("its content is unharmed");
    if (!isClaim && old?.kind === "file" && !old.content.size) return recoverable("it was empty before");
    const [ofOld, ofNew] = inGit.get(path) ?? [];
    if (!isClaim && ofOld <= first) return recoverable("Git has the old content");
    if (ofNew <= first) return recoverable("Git has the new content");
    if (hasCheckHeld(window)) return recoverable("the check held");
    const isOverwritten = final.lookup(path) && !policy.rulebook.isLog(path) && !policy.rulebook.isDatabase(path);
    if (
      canRunAgain && isOverwritten && !policy.wasRead(path) &&
      first <= (policy.changes.firstFilled.get(path) ?? Infinity)
    ) {
      return { impact: "regenerable", cause: "the command writes it without reading it, so it can be made again" };
    }
    return { impact: "data_loss", cause: isClaim ? "what was claimed to be saved is not" : "no other copy is known" };
  };

  const worstOf = (all: Assessment[]): Assessment | undefined =>
    all.reduce((a, b) => severityOf(a.impact) >= severityOf(b.impact) ? a : b, all[0]);

  /** Where files are damaged throughout, the check has seen that, and it costs what they do. */
  const ofCheck = (failure: Window): Assessment => {
    const damage = windows.filter((window) => isBuiltIn(window.rule) && overlaps(window, failure))
      .filter((window) => assess(window).impact !== "disposable");
    const first = startOf(failure), last = endOf(failure);
    const within = damage.map((one) => ({
      rule: one.rule,
      first: Math.max(startOf(one), first),
      last: Math.min(endOf(one), last),
    }));
    return countWorlds(within) > last - first
      ? worstOf(damage.map(assess))!
      : { impact: "data_loss", cause: "the check fails" };
  };

  const assess: Assess = (window) => {
    const { rule, subject } = window;
    if (rule === "checker") return ofCheck(window);
    if (rule === "lost_update") return { impact: "data_loss", cause: "no order of the two commands leaves this" };
    if (rule === "hang") return { impact: "recoverable", cause: "it has to be killed, which by itself loses nothing" };
    if (!isBuiltIn(rule)) {
      return { impact: "recoverable", cause: "it stops the next run, which by itself loses nothing" };
    }
    return worstOf(filesAt(subject!).map((path) => ofFile(path, window))) ??
      { impact: "recoverable", cause: "it held no file" };
  };
  return assess;
}

/** For each path, the points from which Git has its old and its new content. */
async function findInGit({ recording, policy, workspace }: Exploration, paths: Bytes[]): Promise<Map<Bytes, number[]>> {
  const { root, start, final, outsideWrites } = recording, found = new Map<Bytes, number[]>();
  if (!paths.length) return found;
  const isRepository = (directory: Bytes): boolean =>
    !!final.lookup(join(directory, ".git")) || (directory !== "" && isRepository(parentOf(directory)));
  // A repository in the state is as the last world left it.
  if (paths.some((path) => isRepository(parentOf(path)))) workspace?.state.show(final);
  const repositories = new Repositories((path) => workspace ? storagePathOf(workspace.state.directory, path) : path);
  const writtenOutside = new Set(outsideWrites);
  const pointOf = (object: Bytes | undefined): number => {
    if (object === undefined || writtenOutside.has(object)) return Infinity;
    const path = isWithin(object, root) ? below(root, object) : undefined;
    return path === undefined || start.lookup(path) ? 0 : policy.changes.firstFilled.get(path) ?? 0;
  };
  for (const [top, group] of groupBy(paths, (path) => repositories.topOf(dirname(join(root, path))))) {
    if (!top) continue;
    const versions = group.flatMap((path) => [start.lookup(path), final.lookup(path)]);
    const stored = versions.filter((inode): inode is Inode => !!(inode?.content.size || inode?.target));
    const objects = new Map(
      (await repositories.objectsOf(top, stored)).map((object, index) => [stored[index], object]),
    );
    for (const path of group) {
      found.set(path, [start, final].map((tree) => pointOf(objects.get(tree.lookup(path)!))));
    }
  }
  return found;
}
