// The built-in rules, for what a faulted run has left once it has ended.
import type { Bytes } from "../../../ffi/bytes.ts";
import { isSame } from "../../journal/tree/diff.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { CheckSlot } from "../../judge/checks/check_slots.ts";
import { judgeTree } from "../../judge/rules/built_in.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import { needsNewState } from "../../judge/rules/rulebook.ts";
import type { Violation } from "../../judge/rules/windows.ts";
import { count } from "../../support/words.ts";
import { CleanRuns, type Left } from "./clean_runs.ts";
import type { Injecting } from "./injected_model.ts";

export interface Claim {
  /** Among the clean run's acknowledgements. The exit comes after the last. */
  number: number;
  /** Whether it was made after the fault, which the program has then kept quiet about. */
  isSilent: boolean;
  /** Whether a clean run has nothing left to do at that moment, so that logs and new files must be whole too. */
  isComplete: boolean;
}

export class FinalStateJudge {
  readonly cleanRuns: CleanRuns;
  readonly #policy: Policy;
  /** The policy's unstable paths, which are set anew for each world. */
  readonly #excused = new Set<Bytes>();

  constructor(exploration: Injecting) {
    this.cleanRuns = CleanRuns.of(exploration);
    this.#policy = exploration.policy.withUnstable(this.#excused);
  }

  /**
   * Content that is neither old nor new may just differ from run to run. A clean run that comes after the faulted one
   * shows that even for a clock that ticks rarely. It takes place in `slot`, and never beside other jobs, which could
   * make it differ too.
   */
  async judge(left: Left, claim: Claim | undefined, slot: CheckSlot): Promise<Violation[]> {
    const { cleanRuns } = this;
    for (let hasRunSince = false;; hasRunSince = true) {
      const violations = this.#judge(left, claim);
      this.#policy.databases?.forgetWorlds();
      const doubtful = violations.filter(({ rule, subject = "" }) =>
        (needsNewState(rule) || rule === "silent_failure") && !cleanRuns.isPlainlyBroken(subject, left)
      );
      const mayBeNew = ({ subject = "" }: Violation): boolean =>
        left.world.lookup(subject)
          ? cleanRuns.mayBeWhole(subject, { ...left, unread: undefined })
          : cleanRuns.standInsIn(left).length > 0;
      if (slot.copy || !doubtful.length) return violations;
      if (cleanRuns.areEnough && (hasRunSince || !doubtful.some(mayBeNew))) return violations;
      await cleanRuns.runAnother(slot);
    }
  }

  #judge(left: Left, claim: Claim | undefined): Violation[] {
    const policy = this.#policy, { world } = left;
    this.#excused.clear();
    for (const path of this.cleanRuns.excusedIn(left, claim?.isComplete === true)) this.#excused.add(path);
    const found = judgeTree(world, policy, claim?.number ?? 0), broken = new Set(found.map(({ subject }) => subject));
    const unfinished = [...claim?.isComplete ? policy.touched : []].filter((path) => !broken.has(path))
      .flatMap((path) => this.#unfinished(path, left) ?? []);
    return [...found, ...unfinished].flatMap((violation) => {
      const { rule, subject = "" } = violation;
      if (rule !== "not_durable") return violation;
      if (policy.isIncidental(subject) || this.cleanRuns.mayStay(subject)) return [];
      if (!claim!.isSilent) return violation;
      const survives = violation.survives ?? (this.#isOld(subject, world) ? "old content" : undefined);
      return { ...violation, rule: "silent_failure", survives };
    });
  }

  #isOld(path: Bytes, world: Tree): boolean {
    const { rulebook, databases } = this.#policy,
      [old, found] = [rulebook.before, world].map((tree) => tree.lookup(path));
    if (!old || !found) return old === found;
    return rulebook.isDatabase(path) ? databases!.stateOf(path, world) === "old" : isSame(old, found);
  }

  /** After a kill, a log or a new file may be cut short anywhere. */
  #unfinished(subject: Bytes, { world }: Left): Violation | undefined {
    const { rulebook } = this.#policy, found = world.lookup(subject), after = rulebook.after.lookup(subject);
    if (rulebook.leavesAll || rulebook.isDatabase(subject) || this.#excused.has(subject)) return undefined;
    if (!(rulebook.isLog(subject) || rulebook.isCreated(subject)) || !found || isSame(found, after!)) return undefined;
    const [size, whole] = [found, after!].map(({ content }) => count(content.size, "byte"));
    const outcome = size === whole ? "holds other bytes than a clean run writes" : `holds ${size}, and not ${whole}`;
    return { rule: "not_durable", subject, outcome };
  }
}
