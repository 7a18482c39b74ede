// The directory that holds a run's copies of the state. It lies on the state's own mount, so that a file can be renamed
// or linked into a copy from wherever it could into the state.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, Open } from "../../ffi/files.ts";
import { awaitReadable } from "../../ffi/process.ts";
import { CLOCK_TICK_MILLISECONDS } from "../../ffi/system.ts";
import { dirname, join } from "../support/paths.ts";
import { lstatIfPresent } from "../support/places.ts";
import { type BackupStore, COPY_AREA_PREFIX } from "./backup/backup_store.ts";
import type { Entry } from "./disk/read_tree.ts";
import type { Original } from "./disk/write_tree.ts";
import { mountPoints, mountsAbove } from "./unsafe_states.ts";
import * as files from "../../ffi/files.ts";

export class CopyArea {
  #names = 0;

  private constructor(readonly path: Bytes) {}

  /** Tries `preferred`, and then the directories above the state, outermost first. `store` removes it again. */
  static make(store: BackupStore, preferred: string[]): CopyArea | undefined {
    const mounts = mountPoints(), above: string[] = [];
    const volumeOf = (path: string): string => `${mountsAbove(path, mounts).at(-1)} ${lstatIfPresent(path)?.dev}`;
    for (let up = store.state; up !== "/";) above.unshift(up = dirname(up));
    for (const parent of [...preferred, ...above].filter((path) => volumeOf(path) === volumeOf(store.state))) {
      const path = join(parent, `${COPY_AREA_PREFIX}${crypto.randomUUID().slice(0, 8)}`);
      store.noteLeftovers({ copies: path });
      if (!tolerating(() => (files.makeDirectory(BY_PATH, fromText(path)), true))) continue;
      if (above.includes(parent)) ignoreInGit(fromText(path));
      return new CopyArea(fromText(path));
    }
  }

  /** A path in it that nothing has had yet. */
  newPath(): Bytes {
    return `${this.path}/${this.#names++}`;
  }

  pin({ directory, name }: Entry, identity: string): Original {
    const path = this.newPath();
    return { identity, path: tolerating(() => (files.link(directory, name, BY_PATH, path), path)) };
  }

  /** A change time that no earlier change on this file system has, and that every later one reaches. */
  nextChangeTime(): bigint {
    return files.closing(files.open(BY_PATH, this.path, Open.READ), (fd) => {
      const touch = (): bigint => (files.setMode(fd, "", 0o700), files.statOpen(fd).ctime);
      const first = touch(), deadline = performance.now() + CLOCK_TICK_MILLISECONDS;
      let now = touch();
      for (; now === first && performance.now() < deadline; now = touch()) awaitReadable([], 1);
      return now;
    });
  }
}

/** A project that fills a file system of its own has no place for the copies but in itself. */
function ignoreInGit(directory: Bytes): void {
  const create = (): number => files.open(BY_PATH, join(directory, ".gitignore"), Open.WRITE | Open.CREATE);
  tolerating(() => files.closing(create(), (fd) => files.write(fd, new TextEncoder().encode("*\n"), 0)));
}
