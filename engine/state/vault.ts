// One state directory's lock and backup, in a place that outlasts the run.
import { sha256 } from "../../ffi/build.ts";
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import * as files from "../../ffi/files.ts";
import { BY_PATH, Open } from "../../ffi/files.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { count } from "../words.ts";
import { type Backup, manifestLines, parseManifest } from "./manifest.ts";
import { lstatIfPresent } from "./places.ts";
import type { Entry } from "./read_tree.ts";
import { Spool, storeOfFile } from "./stores.ts";
import type { Original } from "./write_tree.ts";

const MANIFEST = "manifest.jsonl";
const BYTES = "bytes";
const STATE_PATH = "state-path";

export async function keyOf(state: string): Promise<string> {
  return (await sha256(new TextEncoder().encode(state))).slice(0, 32);
}

/** The states that have a vault in `lasting` with a file called `holding`. */
function statesIn(lasting: string, holding: string): string[] {
  const orNone = (find: () => string[]): string[] => {
    try {
      return find();
    } catch {
      // Another run has just removed it, or it was never ours.
      return [];
    }
  };
  const vaults = orNone(() =>
    Array.from(Deno.readDirSync(`${lasting}/states`), ({ name }) => `${lasting}/states/${name}`)
  );
  return vaults.flatMap((vault) =>
    orNone(() => lstatIfPresent(`${vault}/${holding}`) ? [Deno.readTextFileSync(`${vault}/${STATE_PATH}`)] : [])
  ).filter(Boolean);
}

export function backedUpStates(lasting: string): string[] {
  return statesIn(lasting, MANIFEST);
}

export class Vault {
  readonly state: string;
  readonly directory: string;
  /** Holds the bytes of the backup. */
  readonly spool: Spool;
  readonly #lock: number;
  readonly #open: number[] = [];
  #pins = 0;
  #mostOpenPins?: number;

  private constructor(state: string, directory: string, lock: number) {
    this.state = state;
    this.directory = directory;
    this.#lock = lock;
    this.spool = new Spool(() => files.open(lock, BYTES, Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE));
  }

  /** Refuses a state that another run holds. */
  static async lock(lasting: string, state: string): Promise<Vault> {
    const directory = `${lasting}/states/${await keyOf(state)}`;
    for (;;) {
      try {
        Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
      } catch (error) {
        throw cannotSave(directory, error);
      }
      const lock = tolerating(() => files.open(BY_PATH, fromText(directory), Open.READ | Open.DIRECTORY), Errno.ENOENT);
      if (lock === undefined) continue;
      const isLocked = files.tryLock(lock);
      // The last holder removes the directory before it lets go.
      if (isLocked && files.stat(BY_PATH, fromText(directory))?.identity === files.statOpen(lock).identity) {
        return new Vault(state, directory, lock).#announce();
      }
      files.close(lock);
      if (!isLocked) throw heldByAnother(state);
    }
  }

  /** The other states that have a vault beside this one, whether their runs are alive or not. */
  otherStates(): string[] {
    return statesIn(`${this.directory}/../..`, STATE_PATH).filter((other) => other !== this.state);
  }

  /** The backup of a run that was killed, where there is one. */
  load(): Backup | undefined {
    if (!files.stat(this.#lock, MANIFEST)) return undefined;
    const bytes = tolerating(() => files.open(this.#lock, BYTES, Open.READ), Errno.ENOENT);
    if (bytes !== undefined) this.#open.push(bytes);
    try {
      const size = bytes === undefined ? 0 : files.statOpen(bytes).size;
      const text = Deno.readTextFileSync(`${this.directory}/${MANIFEST}`);
      const backup = parseManifest(text, storeOfFile(bytes ?? -1), size);
      for (const original of backup.originals.values()) {
        if (original.path === undefined) continue;
        // Device numbers can change with a reboot.
        original.identity = files.stat(this.#lock, original.path)?.identity ?? original.identity;
        original.path = `${fromText(this.directory)}/${original.path}`;
      }
      return backup;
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
      files.closing(files.open(this.#lock, STATE_PATH, Open.READ), files.sync);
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
      throw cannotSave(this.directory, error);
    }
  }

  /** Holds on to a file itself, so that it can be linked back after its name in the state has gone. */
  pin({ directory, name }: Entry, identity: string): Original {
    const path: Bytes = fromText(`${this.directory}/pin-${this.#pins++}`);
    if (tolerating(() => (files.link(directory, name, BY_PATH, path), true))) return { identity, path };
    if (IS_MACOS) throw cannotPin(toText(name));
    // Across file systems a descriptor does, for as long as this process lives.
    this.#mostOpenPins ??= Math.floor(
      Number(files.readAll("/proc/self/limits").match(/open files +(\d+)/)?.[1] ?? 1024) / 2,
    );
    if (this.#open.length >= this.#mostOpenPins) throw tooManyPins(this.#mostOpenPins);
    const handle = files.open(directory, name, Open.HANDLE);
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
      for (const fd of [...this.#open.splice(0), this.#lock]) files.close(fd);
    }
  }

  #announce(): this {
    try {
      if (!files.stat(this.#lock, MANIFEST)) Deno.writeTextFileSync(`${this.directory}/${STATE_PATH}`, this.state);
      return this;
    } catch (error) {
      this.unlock();
      throw cannotSave(this.directory, error);
    }
  }
}

export function heldByAnother(state: string, what = "the state"): Refusal {
  return new Refusal(
    "environment",
    `Another run of Sideeye holds ${what} "${state}"`,
    "Wait for it to finish, or give this run a state of its own.",
  );
}

function cannotSave(directory: string, error: unknown): Refusal {
  return new Refusal(
    "state_unsnapshotable",
    `Cannot save the backup of the state in "${directory}" (${messageOf(error)})`,
    "Free some space there, or set XDG_STATE_HOME to a directory on a larger disk.",
  );
}

function cannotPin(name: string): Refusal {
  return new Refusal(
    "state_unsnapshotable",
    `"${name}" is a socket or has hard links outside the state, and macOS could not link it back`,
    "Set XDG_STATE_HOME to a directory on the state's own volume, or take that file out of the state.",
  );
}

function tooManyPins(most: number): Refusal {
  return new Refusal(
    "state_unsnapshotable",
    `The state holds more than ${count(most, "file")} with hard links outside it, and not all could be linked back`,
    "Set XDG_STATE_HOME to a directory on the state's own file system, or raise ulimit -n.",
  );
}
