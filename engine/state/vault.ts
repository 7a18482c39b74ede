// One state directory's lock and backup, in a place that outlasts the run.
import { sha256 } from "../../ffi/build.ts";
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { listenOn } from "../../ffi/channel.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import * as files from "../../ffi/files.ts";
import { BY_PATH, Open } from "../../ffi/files.ts";
import { isWithin } from "../paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { type Backup, manifestLines, parseManifest } from "./manifest.ts";
import { lstatIfPresent } from "./places.ts";
import { Spool, storeOfFile } from "./stores.ts";
import type { Original } from "./write_tree.ts";

const MANIFEST = "manifest.jsonl";
const BYTES = "bytes";
const STATE_PATH = "state-path";
const MOST_OPEN_PINS = 256;

export class Vault {
  readonly state: string;
  readonly directory: string;
  /** Holds the bytes of the backup. */
  readonly spool: Spool;
  readonly #lock: number;
  readonly #open: number[] = [];
  #beacon: number[] = [];
  #pins = 0;

  private constructor(state: string, directory: string, lock: number) {
    this.state = state;
    this.directory = directory;
    this.#lock = lock;
    this.spool = new Spool(() => files.open(lock, BYTES, Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE));
  }

  /** Refuses a state that another run holds. */
  static async lock(lasting: string, state: string): Promise<Vault> {
    const key = (await sha256(new TextEncoder().encode(state))).slice(0, 32);
    const directory = `${lasting}/states/${key}`;
    for (;;) {
      Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
      const lock = tolerating(() => files.open(BY_PATH, fromText(directory), Open.READ | Open.DIRECTORY), Errno.ENOENT);
      if (lock === undefined) continue;
      const isLocked = files.tryLock(lock);
      // The last holder removes the directory before it lets go.
      if (isLocked && files.stat(BY_PATH, fromText(directory))?.identity === files.statOpen(lock).identity) {
        return new Vault(state, directory, lock).#announce(key);
      }
      files.close(lock);
      if (!isLocked) throw heldByAnother(state);
    }
  }

  /** The other states that have a vault, and lie inside or around this one. */
  overlappingStates(): string[] {
    const states = `${this.directory}/..`;
    return Array.from(Deno.readDirSync(states)).flatMap(({ name }) => {
      try {
        const other = Deno.readTextFileSync(`${states}/${name}/${STATE_PATH}`);
        return other && other !== this.state && (isWithin(other, this.state) || isWithin(this.state, other))
          ? other
          : [];
      } catch {
        return [];
      }
    });
  }

  /** The backup of a run that was killed, where there is one. */
  load(): Backup | undefined {
    if (!files.stat(this.#lock, MANIFEST)) return undefined;
    const bytes = tolerating(() => files.open(this.#lock, BYTES, Open.READ), Errno.ENOENT);
    if (bytes !== undefined) this.#open.push(bytes);
    try {
      const size = bytes === undefined ? 0 : files.statOpen(bytes).size;
      return parseManifest(Deno.readTextFileSync(`${this.directory}/${MANIFEST}`), storeOfFile(bytes ?? -1), size);
    } catch (error) {
      const fault = error instanceof Error && error.constructor === Error
        ? error.message
        : "it is not in a known format";
      throw new Refusal(
        "environment",
        `An interrupted run left a backup of "${this.state}" that cannot be read: ${fault}`,
        `Use the Sideeye that wrote it; or check the state yourself, then remove "${this.directory}".`,
      );
    }
  }

  /** Once this returns, the next run will restore `backup`, even after a power cut. */
  save(backup: Backup): void {
    try {
      this.spool.persist();
      files.closing(files.open(this.#lock, "manifest.new", Open.WRITE | Open.CREATE | Open.EXCLUSIVE), (fd) => {
        const lines = [...manifestLines(backup)];
        for (let at = 0; at < lines.length; at += 4096) {
          files.write(fd, new TextEncoder().encode(`${lines.slice(at, at + 4096).join("\n")}\n`), files.STREAM);
        }
        files.sync(fd);
      });
      Deno.renameSync(`${this.directory}/manifest.new`, `${this.directory}/${MANIFEST}`);
      files.sync(this.#lock);
    } catch (error) {
      throw new Refusal(
        "state_unsnapshotable",
        `Cannot save the backup of the state in "${this.directory}" (${messageOf(error)})`,
        "Free some space there, or set XDG_STATE_HOME to a directory on a larger disk.",
      );
    }
  }

  /** Holds on to a file itself, so that it can be linked back after its name in the state has gone. */
  pin(file: Bytes, identity: string): Original {
    const path: Bytes = fromText(`${this.directory}/pin-${this.#pins++}`);
    if (tolerating(() => (files.link(BY_PATH, file, BY_PATH, path), true))) return { identity, path };
    // Across file systems a descriptor does, for as long as this process lives.
    const handle = this.#open.length < MOST_OPEN_PINS ? files.tryOpen(BY_PATH, file, Open.HANDLE) : -1;
    if (handle < 0) return { identity };
    this.#open.push(handle);
    return { identity, path: files.pathThrough(handle), follow: true };
  }

  /** Forgets the backup. The manifest goes first: without it, the rest means nothing. */
  clear(): void {
    for (const fd of this.#open.splice(0)) files.close(fd);
    if (tolerating(() => (files.remove(this.#lock, MANIFEST), true), Errno.ENOENT)) files.sync(this.#lock);
    for (const name of files.list(this.#lock)) if (name !== STATE_PATH) files.remove(this.#lock, name);
  }

  /** Leaves nothing behind, unless there is still a backup to restore. */
  unlock(): void {
    try {
      if (!lstatIfPresent(`${this.directory}/${MANIFEST}`)) Deno.removeSync(this.directory, { recursive: true });
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    } finally {
      this.spool.close();
      for (const fd of [...this.#open.splice(0), ...this.#beacon, this.#lock]) files.close(fd);
    }
  }

  #announce(key: string): this {
    const EADDRINUSE = 98;
    try {
      if (!files.stat(this.#lock, MANIFEST)) Deno.writeTextFileSync(`${this.directory}/${STATE_PATH}`, this.state);
      // Other users, and runs with another home, have vaults of their own but meet at this name.
      const beacon = tolerating(() => listenOn(`sideeye-state-${key}`), EADDRINUSE);
      if (beacon === undefined) throw heldByAnother(this.state);
      this.#beacon = [beacon];
      return this;
    } catch (error) {
      this.unlock();
      throw error;
    }
  }
}

function heldByAnother(state: string): Refusal {
  return new Refusal(
    "environment",
    `Another run of Sideeye holds the state "${state}"`,
    "Wait for it to finish, or give this run a state of its own.",
  );
}
