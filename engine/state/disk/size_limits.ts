// Refuses a state that is past the limits, and does so before much of it has been copied.
import { tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, list, stat } from "../../../ffi/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { join } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { count, quoted } from "../../support/words.ts";
import { Visit } from "./access.ts";
import type { Entry } from "./read_tree.ts";

export class Tally {
  entries = 0;
  bytes = 0;

  addEntry(entry: Entry, depth: number): void {
    if (++this.entries > LIMITS.entries) throw tooLarge(entry, count(LIMITS.entries, "entry", "entries"));
    if (depth > LIMITS.depth) throw tooLarge(entry, `${LIMITS.depth} levels of directories`);
  }

  addBytes(entry: Entry, bytes: number): void {
    if ((this.bytes += bytes) > LIMITS.stateBytes) throw tooLarge(entry, `${LIMITS.stateBytes / 2 ** 30} GiB`);
  }
}

/** Measures a tree that is being copied, once so much has been copied that doing so costs little beside the rest. */
export class Forecast {
  readonly #top: Entry;
  #entriesLeft = LIMITS.entries / 16;
  #bytesLeft = LIMITS.stateBytes / 256;

  constructor(top: Entry) {
    this.#top = top;
  }

  *copyingEntry(): Interruptible<void> {
    if (--this.#entriesLeft >= 0) return;
    this.#entriesLeft = Infinity;
    yield* refuseOversized(this.#top, "names");
  }

  *copyingBytes(bytes: number): Interruptible<void> {
    if ((this.#bytesLeft -= bytes) >= 0) return;
    this.#entriesLeft = this.#bytesLeft = Infinity;
    yield* refuseOversized(this.#top, "names and sizes");
  }
}

/** What it cannot reach, or passes over, is left for the copy to report. */
function* refuseOversized(top: Entry, by: "names" | "names and sizes"): Interruptible<void> {
  const tally = new Tally(), linked = new Set<string>();
  const isFirstName = ({ links, identity }: FileStatus): boolean =>
    links === 1 || (!linked.has(identity) && !!linked.add(identity));

  function* measure(entry: Entry, depth: number): Interruptible<void> {
    const status = tolerating(() => stat(entry.directory, entry.name));
    if (!status) return;
    tally.addEntry(entry, depth);
    if (tally.entries % 256 === 0) yield;
    if (status.kind === "file" && isFirstName(status)) tally.addBytes(entry, Math.min(status.size, status.allocated));
    const visit = status.kind === "directory" && tolerating(() => new Visit(entry.directory, entry.name, 0o500));
    if (!visit) return;
    try {
      // On most file systems a directory with two links holds no other.
      const needsNoLook = by === "names" && status.links === 2;
      for (const name of list(visit.fd)) {
        const child = { directory: visit.fd, name, path: join(entry.path, name) };
        if (needsNoLook) tally.addEntry(child, depth + 1);
        else yield* measure(child, depth + 1);
      }
      yield;
    } finally {
      visit.leave();
    }
  }
  yield* measure(top, 0);
}

function tooLarge({ path }: Entry, limit: string): Refusal {
  return new Refusal(
    "state_tree_too_large",
    `The state holds more than ${limit}, reached at ${quoted(path.length > 200 ? `${path.slice(0, 200)}...` : path)}`,
    "Name a smaller directory as the state: only what the operation changes needs to be in it.",
  );
}
