// What the two commands leave alone, and one after the other. A race must leave one of those.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Outcome, Recording } from "../../journal/journal.ts";
import { diffTrees, isSame } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { type RaceRole, ROLES, succeeded } from "../../judge/checks/check_runner.ts";
import type { Circumstances } from "../../judge/checks/circumstances.ts";
import type { CheckSlot } from "../../judge/checks/check_slots.ts";
import { unpackAlike } from "../../judge/context/compressed.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import { describeFailure, type Violation } from "../../judge/rules/windows.ts";
import { timedOut } from "../../process/command.ts";
import { describeEnding, showOutput } from "../../process/ending.ts";
import { refuseTrouble } from "../../process/server_trouble.ts";
import type { Injector } from "../../record/injector.ts";
import type { ServedOutcome } from "../../record/record.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Trial } from "../../workspace/trial_runner.ts";
import type { Injecting } from "../injected/injected_model.ts";

export const otherThan = (role: RaceRole): RaceRole => role === "rival" ? "operation" : "rival";

/** The state that a race is nearest to, and how it falls short of that. */
export interface Comparison {
  nearest: Tree;
  violations: Violation[];
}

/** An allowed state, with the paths at which a race left other bytes. */
interface Candidate extends Pick<Orders, "unopened"> {
  tree: Tree;
  wrong: Bytes[];
  repacked: Bytes[];
}

export class Orders {
  /** The paths that one order left differently in two runs. */
  readonly unstable = new Set<Bytes>();
  /** The compressed files that a race left with other bytes and the same content. */
  readonly repacked = new Set<Bytes>();
  /** Those whose content could not be compared, each with the tool that it would take. */
  readonly unopened = new Map<Bytes, string>();
  /** Those that start first. With no rival of its own, the operation's two orders are the same. */
  readonly starters: RaceRole[];
  readonly alone: Record<RaceRole, Recording>;
  /** Whether more runs have already failed to explain a difference. */
  hasBlamed = false;
  readonly #exploration: Injecting;
  readonly #inOrder = new Map<RaceRole, Tree>();
  /** Which process held a lock last is no result. */
  readonly #pidFiles = new Set<Bytes>();
  #policy!: Policy;

  constructor(exploration: Injecting) {
    this.#exploration = exploration;
    this.alone = { operation: exploration.recording, rival: exploration.recording };
    this.starters = this.#argvOf("rival").join("\0") === this.#argvOf("operation").join("\0")
      ? ["operation"]
      : [...ROLES];
  }

  /** Resolves to the injector that saw the rival's calls. */
  async runRivalAlone<Own extends Injector>(slot: CheckSlot, makeInjector: () => Own): Promise<Own> {
    const trial = await this.#exploration.workspace.trials.run(slot, {
      role: "rival",
      argv: this.#argvOf("rival"),
      makeInjector,
    });
    trial.removeLeftovers();
    this.#refuseHang(trial.run, "rival");
    this.alone.rival = trial.run;
    return trial.injector!;
  }

  /** The other command starts once the injector holds `first`, or else once that has ended. */
  runBoth<Own extends Injector>(
    first: RaceRole,
    slot: CheckSlot,
    plan: { makeInjector?(): Own; timeoutSeconds?: number; seesReads?: boolean },
  ): Promise<Trial<Own>> {
    const second = otherThan(first);
    const usualSeconds = { first: this.alone[first].seconds!, second: this.alone[second].seconds! };
    const rival = { role: second, argv: this.#argvOf(second), usualSeconds };
    return this.#exploration.workspace.trials.run(slot, { ...plan, role: first, argv: this.#argvOf(first), rival });
  }

  /** The first time, it also holds the check to what they leave. */
  async runEach(slot: CheckSlot): Promise<void> {
    const { checks, policyOf } = this.#exploration;
    for (const first of this.starters) {
      const known = this.#inOrder.get(first), trial = await this.runBoth(first, slot, { seesReads: !known });
      const { run, left: { tree } } = trial, roles = this.successesIn(run, first);
      this.#refuseHang(run, first), this.#refuseHang(run.rival!, otherThan(first));
      for (const { server } of [run, run.rival as ServedOutcome]) {
        refuseTrouble(server, "client", "baseline_run_failed", "With one command after the other");
      }
      if (known) {
        for (const path of this.#differences(known, tree)) {
          (this.#policy.isLockOrPid(path) ? this.#pidFiles : this.unstable).add(path);
        }
        trial.removeLeftovers(), trial.discard();
        continue;
      }
      if (first === "operation") {
        this.#policy = await policyOf!(run);
        if (!roles.includes("rival") && !this.#hasSucceeded(this.alone.rival, "rival")) {
          throw rivalFails(this.alone.rival);
        }
      }
      this.#inOrder.set(first, tree);
      const failure = checks.hasCheck ? await checks.check(slot.commands, this.circumstancesOf(run, first)) : undefined;
      trial.removeLeftovers();
      if (failure) throw rejectsOrder(first, failure);
    }
  }

  circumstancesOf(run: Recording, first: RaceRole): Circumstances {
    return { stdout: this.outcomesOf(run, first).operation.stdout, variables: succeeded(this.successesIn(run, first)) };
  }

  outcomesOf(run: Recording, first: RaceRole): Record<RaceRole, Outcome> {
    return first === "operation" ? { operation: run, rival: run.rival! } : { operation: run.rival!, rival: run };
  }

  successesIn(run: Recording, first: RaceRole): RaceRole[] {
    return ROLES.filter((role) => this.#hasSucceeded(this.outcomesOf(run, first)[role], role));
  }

  async compare(world: Tree, successes: RaceRole[]): Promise<Comparison> {
    const { start } = this.#exploration.recording, failures = ROLES.filter((role) => !successes.includes(role));
    const alone = failures.map((role) => this.alone[otherThan(role)].final);
    const allowed = [...this.#inOrder.values(), ...alone, ...successes.length ? [] : [start]];
    // A temporary file that a failing command left is in none of them.
    const isKnown = (path: Bytes): boolean => [start, ...allowed].some((tree) => tree.lookup(path));
    const isWrong = (path: Bytes): boolean => {
      if (!this.unstable.has(path)) return isKnown(path);
      return !world.lookup(path)?.content.size && !!start.lookup(path) &&
        allowed.every((tree) => tree.lookup(path)?.content.size);
    };
    const differing = allowed.map((tree) => ({ tree, paths: this.#differences(tree, world).filter(isWrong) }));
    const equal = differing.find(({ paths }) => !paths.length);
    if (equal) return { nearest: equal.tree, violations: [] };
    const candidates: Candidate[] = [];
    for (const { tree, paths } of differing) candidates.push(await this.#unpacking(tree, paths, world));
    const [{ tree: nearest, wrong, repacked, unopened }] = candidates.sort((a, b) =>
      a.wrong.length - b.wrong.length || a.unopened.size - b.unopened.size
    );
    for (const path of repacked) this.repacked.add(path);
    for (const [path, tool] of unopened) this.unopened.set(path, tool);
    const violations = wrong.map((subject): Violation => ({
      rule: "lost_update",
      subject,
      outcome: this.#outcomeOf(subject, world),
    }));
    return { nearest, violations };
  }

  /** The command whose work alone a path shows. */
  loneAuthorOf(path: Bytes, world: Tree): RaceRole | undefined {
    return ROLES.find((role) => this.#isSame(path, this.alone[role].final, world));
  }

  async #unpacking(tree: Tree, differing: Bytes[], world: Tree): Promise<Candidate> {
    const candidate: Candidate = { tree, wrong: [], repacked: [], unopened: new Map() };
    for (const path of differing) {
      const [a, b] = [tree.lookup(path), world.lookup(path)], { start } = this.#exploration.recording;
      // Bytes that are the old ones, or one command's alone, show a lost change even where it was only to the packing.
      const isNew = !this.#isSame(path, start, world) && !this.loneAuthorOf(path, world);
      const isAlike = isNew && a?.kind === "file" && b?.kind === "file" && await unpackAlike(a.content, b.content);
      if (typeof isAlike === "object") candidate.unopened.set(path, isAlike.needs);
      else (isAlike ? candidate.repacked : candidate.wrong).push(path);
    }
    return candidate;
  }

  #outcomeOf(path: Bytes, world: Tree): string {
    const found = world.lookup(path), author = this.loneAuthorOf(path, world);
    if (!found) return "is missing";
    if (this.#isSame(path, this.#exploration.recording.start, world)) return "still holds its old content";
    if (!author) {
      return found.kind === "file" && !found.content.size ? "is empty" : "is as no order of the two leaves it";
    }
    return this.starters.length > 1
      ? `is as the ${author} alone leaves it, so the change of the ${otherThan(author)} is lost`
      : "is as one run alone leaves it, so the change of the other is lost";
  }

  #differences(a: Tree, b: Tree): Bytes[] {
    const policy = this.#policy, { rulebook } = policy;
    const paths = new Set(diffTrees(a, b).map(({ path }) => rulebook.databaseOf(path) ?? path));
    return [...rulebook.leavesAll ? [] : paths].filter((path) =>
      !rulebook.isExempt(path) && !policy.isIncidental(path) && !this.#pidFiles.has(path) && !this.#isSame(path, a, b)
    );
  }

  #isSame(path: Bytes, ...trees: [Tree, Tree]): boolean {
    const { rulebook, databases } = this.#policy, [a, b] = trees.map((tree) => tree.lookup(path));
    if (!a || !b) return a === b;
    const digests = rulebook.isDatabase(path) ? trees.map((tree) => databases!.digestOf(path, tree)) : [];
    return digests.some(Boolean) ? digests[0] === digests[1] : isSame(a, b);
  }

  #argvOf(role: RaceRole): string[] {
    const { operation, rival = operation } = this.#exploration.workspace.define;
    return role === "rival" ? rival : operation;
  }

  /** A rival of its own need not end as the operation does. */
  #hasSucceeded({ ending: { code }, markers = 0 }: Outcome, role: RaceRole): boolean {
    const { expectedStatus } = this.#exploration.workspace.define, isOwn = role === "rival" && this.starters.length > 1;
    const hasLastMarker = markers >= Math.max(1, this.alone[role].markers ?? 0);
    return hasLastMarker || code === (isOwn && this.alone.rival.ending.code !== expectedStatus ? 0 : expectedStatus);
  }

  #refuseHang({ hasHung, output }: Outcome, role: RaceRole): void {
    if (hasHung) throw timedOut(role, this.#exploration.workspace.operation.plan.setting, output);
  }
}

function rivalFails({ ending, output }: Outcome): Refusal {
  return new Refusal(
    "recording_run_failed",
    `The rival fails both before and after the operation. Alone, it ${describeEnding(ending)}${showOutput(output)}`,
    "Make it succeed by hand after setup.",
  );
}

function rejectsOrder(first: RaceRole, failure: Violation): Refusal {
  return new Refusal(
    "baseline_violates_invariant",
    `With no race at all, after the ${first} and then the ${otherThan(first)}, ${describeFailure(failure)}`,
    "The check must accept what the two leave in either order. SIDEEYE_SUCCEEDED names those that succeeded.",
  );
}
