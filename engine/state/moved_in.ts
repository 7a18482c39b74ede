// Tells which files an unwatched command (setup, a check, recovery) moved into the state, and so may be the only copy.
import { fromArray, fromText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { birthTime, BY_PATH, closing, type FileStatus, Open, open, read, stat } from "../../ffi/files.ts";
import { resolve } from "../paths.ts";
import type { Entry } from "./read_tree.ts";

/** File times come from a clock that lags by up to a tick. */
const CLOCK_TICK_MILLISECONDS = 10;

export class Arrivals {
  /** Milliseconds since the epoch. A file born before this is older than the run. */
  readonly since = Date.now() + 1;
  /** Files that are in the backup, or already kept. */
  readonly #safe = new Set<string>();
  readonly #setupMayMove: boolean;
  #isInSetup = true;

  constructor(setupMayMove: boolean) {
    this.#setupMayMove = setupMayMove;
  }

  /** Once this resolves, no new file can seem older than the run. */
  async settle(): Promise<void> {
    const wait = this.since + CLOCK_TICK_MILLISECONDS - Date.now();
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, Math.min(wait, CLOCK_TICK_MILLISECONDS + 1)));
  }

  markSafe(identities: Iterable<string>): void {
    for (const identity of identities) this.#safe.add(identity);
  }

  /** From here on, Sideeye itself makes new files with old times. */
  endSetup(): void {
    this.#isInSetup = false;
  }

  /**
   * A file that is older than the run, and was not in the state, can only have been renamed in. A move across file
   * systems leaves a new file with an old modification time. So does `cp -a`, which is why that counts only after a
   * setup that may move files, or where the file system has no birth times to go by.
   */
  wasMovedIn({ directory, name }: Entry, { identity, mtime }: FileStatus): boolean {
    // A new file may have been given the identity of a safe one that is gone.
    const isSafe = this.#safe.has(identity), mayBeMovedCopy = this.#isInSetup && this.#setupMayMove;
    if (isSafe && !mayBeMovedCopy) return false;
    const born = birthTime(directory, name), looksOld = Number(mtime / 1_000_000n) < this.since;
    if (!born) return this.#isInSetup && !isSafe && looksOld;
    return born < this.since ? !isSafe : mayBeMovedCopy && looksOld;
  }
}

const WORD_FOR_MOVING = /\b(mv|move|moveSync|remove-source-files)\b/;

/** Whether a command, or a script that it names, speaks of moving files. */
export function speaksOfMoving(argv: readonly string[], cwd: string): boolean {
  return argv.some((word) => WORD_FOR_MOVING.test(word) || WORD_FOR_MOVING.test(scriptAt(resolve(cwd, word))));
}

function scriptAt(path: string): string {
  const text = tolerating(() => {
    if (stat(BY_PATH, fromText(path), true)?.kind !== "file") return "";
    const start = new Uint8Array(65536);
    const size = closing(open(BY_PATH, fromText(path), Open.READ | Open.FOLLOW), (fd) => read(fd, start, 0));
    return fromArray(start, 0, size);
  });
  return !text || text.includes("\0") ? "" : text;
}
