// One state's lock, and all that must be put back or removed after its run, in a place that outlasts the run.
import { type Bytes, fromText, toText } from "../../../ffi/bytes.ts";
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, Open } from "../../../ffi/files.ts";
import { IS_MACOS, OWN_UID } from "../../../ffi/system.ts";
import { orUndefined } from "../../support/fallible.ts";
import { hashOfText } from "../../support/hashes.ts";
import { baseName } from "../../support/paths.ts";
import { identityOfDirectory, lstatIfPresent } from "../../support/places.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { count } from "../../support/words.ts";
import { z } from "../../support/zod.ts";
import type { Entry } from "../disk/read_tree.ts";
import { removeCopy } from "../disk/remove_tree.ts";
import { Spool, storeOfFile } from "../disk/stores.ts";
import type { Original } from "../disk/write_tree.ts";
import { type Backup, manifestLines, parseManifest } from "./manifest.ts";
import { OUTSIDE_LIST, OutsideBackup } from "./outside_backup.ts";
import * as files from "../../../ffi/files.ts";

const MANIFEST = "manifest.jsonl";
const BYTES = "bytes";
const STATE_PATH = "state-path";
const STATE_IDENTITY = "state-identity";
const LEFTOVERS = "leftovers.json";
const NOTICE = "notice";
const TEMPORARY_PREFIX = "sideeye-temporary-";

export const COPY_AREA_PREFIX = ".sideeye-copy-";

/** What a run made for itself outside its store: its copies; empty directories to mount them on, outermost first; and its temporary files. */
const leftoversSchema = () =>
  z.object({
    copies: z.optional(z.string()),
    made: z.optional(z.array(z.string())),
    temporary: z.optional(z.string()),
  });
type Leftovers = z.infer<ReturnType<typeof leftoversSchema>>;

/** A store as someone sees it who does not hold it. Its run may be alive. */
export interface StoredState {
  state: string;
  /** Tells the state's directory, wherever it has been moved. */
  identity?: string;
  hasBackup: boolean;
  hasOutsideBackup: boolean;
  /** When the run started. */
  time?: Date;
}

export async function keyOf(state: string): Promise<string> {
  return (await hashOfText(state)).slice(0, 32);
}

/** Leaves out what cannot be read: another run has just removed it, or it was never ours. */
export function storedStates(lasting: string, except?: BackupStore): StoredState[] {
  return (orUndefined(() => [...Deno.readDirSync(`${lasting}/states`)]) ?? []).flatMap(({ name }) => {
    const directory = `${lasting}/states/${name}`, file = (file: string): string => `${directory}/${file}`;
    if (directory === except?.directory) return [];
    return orUndefined(() => ({
      state: Deno.readTextFileSync(file(STATE_PATH)),
      identity: orUndefined(() => Deno.readTextFileSync(file(STATE_IDENTITY))),
      hasBackup: !!lstatIfPresent(file(MANIFEST)),
      hasOutsideBackup: !!lstatIfPresent(file(OUTSIDE_LIST)),
      time: Deno.statSync(file(STATE_PATH)).mtime ?? undefined,
    })) ?? [];
  }).filter(({ state }) => state);
}

export class BackupStore {
  /** Holds the bytes of the backup. */
  readonly spool: Spool;
  readonly outside: OutsideBackup;
  readonly #lock: number;
  readonly #open: number[] = [];
  /** This run's own. */
  #leftovers?: Leftovers;
  #temporary?: string;
  #pins = 0;
  #mostOpenPins?: number;

  private constructor(readonly state: string, readonly directory: string, lock: number) {
    this.#lock = lock;
    this.spool = new Spool(() => files.open(lock, BYTES, Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE));
    this.outside = new OutsideBackup(lock);
  }

  /** Refuses a state that another run holds. */
  static async lock(lasting: string, state: string): Promise<BackupStore> {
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
        return new BackupStore(state, directory, lock).#announce();
      }
      files.close(lock);
      if (!isLocked) throw new HeldByAnother(state);
    }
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
      throw this.unreadable(error);
    }
  }

  unreadable(error: unknown): Refusal {
    const fault = error instanceof Error && error.constructor === Error ? error.message : "it is not in a known format";
    return new Refusal(
      "environment",
      `An interrupted run left a backup of "${this.state}" that cannot be read: ${fault}`,
      `Use the Sideeye that wrote it; or check the state yourself, then remove "${this.directory}".`,
    );
  }

  /** Once this returns, the next run will restore `backup`, even after a power cut. */
  save(backup: Backup): void {
    try {
      this.spool.persist();
      const identity = backup.tree.lookup("") && identityOfDirectory(this.state);
      if (identity) this.#writeFile(STATE_IDENTITY, identity, true);
      this.persistName();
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

  /** Makes the store say whose it is, even after a power cut. */
  persistName(): void {
    files.closing(files.open(this.#lock, STATE_PATH, Open.READ), files.sync);
  }

  /** {@link clear} removes these, in this run or a later one. */
  noteLeftovers(more: Leftovers): void {
    this.#writeFile(LEFTOVERS, JSON.stringify(this.#leftovers = { ...this.#leftovers, ...more }));
  }

  /** Before any command runs, since one may fill the disk that holds this note. */
  noteTemporaryPlace(): void {
    const parent = OWN_UID === 0 && this.state !== "/tmp" ? "/tmp" : this.directory;
    this.noteLeftovers({ temporary: `${parent}/${TEMPORARY_PREFIX}${crypto.randomUUID()}` });
  }

  /**
   * A new directory, which {@link clear} removes, in this run or a later one. A command of root's may become another
   * user, who can then reach it, but only by its name.
   */
  makeTemporaryDirectory(): string {
    const make = (path: string): string => (Deno.mkdirSync(path), Deno.chmodSync(path, 0o711), path);
    this.#temporary ??= make(this.#leftovers!.temporary!);
    return make(`${this.#temporary}/${crypto.randomUUID()}`);
  }

  /** For whoever restores with nobody to tell. The next holder of the store takes these. */
  leaveWarnings(warnings: string[]): void {
    this.#writeFile(NOTICE, JSON.stringify(warnings));
  }

  takeWarnings(): string[] {
    const warnings = this.#readFile(NOTICE, () => z.array(z.string()));
    if (files.stat(this.#lock, NOTICE)) files.remove(this.#lock, NOTICE);
    return warnings ?? [];
  }

  /** A second name for a file, where the store is on its file system. */
  tryLink({ directory, name }: Entry): Bytes | undefined {
    const path = fromText(`${this.directory}/pin-${this.#pins++}`);
    return tolerating(() => (files.link(directory, name, BY_PATH, path), path));
  }

  /** Holds on to a file itself, so that it can be linked back after its name in the state has gone. */
  pin(entry: Entry, identity: string): Original {
    const { directory, name } = entry, path = this.tryLink(entry);
    if (path) return { identity, path };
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

  /** Forgets the backups. Their lists go first: without them, the rest means nothing. */
  clear(): void {
    for (const fd of this.#open.splice(0)) files.close(fd);
    this.outside.close();
    const lists = [MANIFEST, OUTSIDE_LIST].filter((name) => files.stat(this.#lock, name));
    for (const name of lists) files.remove(this.#lock, name);
    if (lists.length) files.sync(this.#lock);
    const { copies, made = [], temporary } = this.#leftovers ?? this.#readFile(LEFTOVERS, leftoversSchema) ?? {};
    this.#leftovers = undefined;
    if (copies && baseName(copies).startsWith(COPY_AREA_PREFIX)) removeCopy(fromText(copies));
    if (temporary && baseName(temporary).startsWith(TEMPORARY_PREFIX)) removeCopy(fromText(temporary));
    for (const path of made.toReversed()) tolerating(() => files.remove(BY_PATH, fromText(path), true));
    for (const name of files.list(this.#lock)) {
      if (name !== STATE_PATH && name !== NOTICE) files.remove(this.#lock, name);
    }
  }

  /** Leaves nothing behind, unless there is still something to restore, remove or tell. */
  unlock(): void {
    try {
      const isNeeded = [MANIFEST, OUTSIDE_LIST, LEFTOVERS, NOTICE].some((name) => files.stat(this.#lock, name));
      if (!isNeeded) Deno.removeSync(this.directory, { recursive: true });
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    } finally {
      this.spool.close();
      this.outside.close();
      for (const fd of [...this.#open.splice(0), this.#lock]) files.close(fd);
    }
  }

  #writeFile(name: string, text: string, syncs = false): void {
    try {
      Deno.writeTextFileSync(`${this.directory}/${name}`, text);
      if (syncs) files.closing(files.open(this.#lock, name, Open.READ), files.sync);
    } catch (error) {
      throw cannotSave(this.directory, error);
    }
  }

  #readFile<T>(name: string, schema: () => z.ZodMiniType<T>): T | undefined {
    if (!files.stat(this.#lock, name)) return undefined;
    return orUndefined(() => schema().parse(JSON.parse(Deno.readTextFileSync(`${this.directory}/${name}`))));
  }

  #announce(): this {
    try {
      if (!files.stat(this.#lock, STATE_PATH)?.size) {
        Deno.writeTextFileSync(`${this.directory}/${STATE_PATH}`, this.state);
      }
      return this;
    } catch (error) {
      this.unlock();
      throw cannotSave(this.directory, error);
    }
  }
}

export class HeldByAnother extends Refusal {
  constructor(state: string, what = "the state") {
    super(
      "environment",
      `Another run of Sideeye holds ${what} "${state}"`,
      "Wait for it to finish, or give this run a state of its own.",
    );
  }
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
