// What a claim of success promises against a power cut, beyond the names and sizes that a kill could not take back.
import type { Bytes } from "../../../ffi/bytes.ts";
import { startsWith } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Comparisons } from "./comparisons.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Violation } from "./windows.ts";

export class Promises {
  readonly #rulebook: Rulebook;
  readonly #atClaim: Tree;
  /** What each file must start with. */
  readonly #promised = new Map<Bytes, Content | false>();

  /** `atClaim` is the state, with nothing lost, when success was claimed. */
  constructor(rulebook: Rulebook, atClaim: Tree) {
    this.#rulebook = rulebook;
    this.#atClaim = atClaim;
  }

  judge(subject: Bytes, world: Tree, comparisons: Comparisons): Violation | undefined {
    const promised = getOrMake(this.#promised, subject, () => this.#promiseFor(subject));
    const found = promised && world.lookup(subject);
    if (!found || comparisons.startsWith(found, promised)) return undefined;
    return { rule: "not_durable", subject, outcome: "does not hold what had been written to it by then" };
  }

  /** Only what lasts to the end of the run was promised. */
  #promiseFor(path: Bytes): Content | false {
    const rulebook = this.#rulebook, then = this.#atClaim.lookup(path), after = rulebook.after.lookup(path);
    if (then?.kind !== "file" || after?.kind !== "file" || rulebook.isDatabase(path) || rulebook.leavesAll) {
      return false;
    }
    return (rulebook.isLog(path) || rulebook.isCreated(path)) && startsWith(after.content, then.content) &&
      then.content;
  }
}
