// What a claim of success promises against a power cut, beyond the names and sizes that a kill could not take back.
import type { Bytes } from "../../../ffi/bytes.ts";
import { sameBytes, startsWith } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { getOrMake } from "../../support/maps.ts";
import type { Comparisons } from "./comparisons.ts";
import type { Rulebook } from "./rulebook.ts";
import { isDatabase, recoveredDatabase } from "./sqlite.ts";
import type { Violation } from "./windows.ts";

type Promised = { kind: "start" | "database" | "not this database"; content: Content } | false;

export class Promises {
  readonly #rulebook: Rulebook;
  readonly #atClaim: Tree;
  readonly #promised = new Map<Bytes, Promised>();

  /** `atClaim` is the state, with nothing lost, when success was claimed. */
  constructor(rulebook: Rulebook, atClaim: Tree) {
    this.#rulebook = rulebook;
    this.#atClaim = atClaim;
  }

  judge(subject: Bytes, world: Tree, comparisons: Comparisons): Violation | undefined {
    const promised = getOrMake(this.#promised, subject, () => this.#promiseFor(subject));
    const found = promised && world.lookup(subject);
    if (!found) return undefined;
    if (promised.kind === "start") {
      if (comparisons.startsWith(found, promised.content)) return undefined;
      return { rule: "not_durable", subject, outcome: "does not hold what had been written to it by then" };
    }
    const recovered = recoveredDatabase(world, subject);
    if (!recovered || sameBytes(recovered, promised.content) === (promised.kind === "database")) return undefined;
    return { rule: "not_durable", subject, outcome: "will be without a commit once SQLite has recovered it" };
  }

  /** Only what lasts to the end of the run was promised. */
  #promiseFor(path: Bytes): Promised {
    const rulebook = this.#rulebook, then = this.#atClaim.lookup(path), after = rulebook.after.lookup(path);
    if (then?.kind !== "file" || after?.kind !== "file") return false;
    if (!rulebook.isJudged(path) && !rulebook.isCreated(path)) return false;
    if (isDatabase(after.content)) {
      const [old, content, last] = [rulebook.before, this.#atClaim, rulebook.after].map((tree) =>
        recoveredDatabase(tree, path)
      );
      if (!content || !last) return false;
      if (sameBytes(content, last)) return { kind: "database", content };
      // Any later commit would do as well, so only the old database is known to be wrong.
      return !!old && !sameBytes(old, content) && !sameBytes(old, last) && { kind: "not this database", content: old };
    }
    return (rulebook.isLog(path) || rulebook.isCreated(path)) && startsWith(after.content, then.content) &&
      { kind: "start", content: then.content };
  }
}
