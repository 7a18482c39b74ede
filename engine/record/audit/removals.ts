// The files that a test suite has removed, any of which it may yet write anew.
import { getOrMake, RecentMap } from "../../support/maps.ts";
import type { Place } from "../place.ts";
import type { Replacement } from "./replacement.ts";

/** Only the latest keep their whole sample of the old bytes. */
const MOST_WHOLE = 256;
export const MOST_REMOVALS = 100_000;

type Name = Pick<Place, "parent" | "name">;

export class Removals {
  hasForgotten = false;
  /** By the identity of the directory, and the name. */
  readonly #byDirectory = new Map<string | undefined, Map<string, Replacement>>();
  readonly #whole = new RecentMap<Replacement, Replacement>(MOST_WHOLE, (oldest) => oldest.shortenSample());
  readonly #order = new RecentMap<Replacement, Name>(
    MOST_REMOVALS,
    (oldest) => (this.hasForgotten = true, this.delete(oldest)),
  );

  get isEmpty(): boolean {
    return !this.#order.size;
  }

  get({ parent, name }: Name): Replacement | undefined {
    return this.#byDirectory.get(parent?.identity)?.get(name);
  }

  set({ parent, name }: Name, replacement: Replacement): void {
    this.delete({ parent, name });
    getOrMake(this.#byDirectory, parent?.identity, () => new Map()).set(name, replacement);
    this.#whole.set(replacement, replacement);
    this.#order.set(replacement, { parent, name });
  }

  /** Returns whether there was one. */
  delete({ parent, name }: Name): boolean {
    const names = this.#byDirectory.get(parent?.identity), replacement = names?.get(name);
    if (!replacement) return false;
    names!.delete(name);
    if (!names!.size) this.#byDirectory.delete(parent?.identity);
    this.#whole.delete(replacement);
    this.#order.delete(replacement);
    return true;
  }

  deleteAllIn(directory: Place["status"]): void {
    for (const name of this.#byDirectory.get(directory?.identity)?.keys() ?? []) {
      this.delete({ parent: directory, name });
    }
  }
}
