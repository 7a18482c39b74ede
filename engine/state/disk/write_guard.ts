// Stands between the writer and a directory that other programs can write to: what they wrote is rescued before it is
// overwritten or removed, even where they write at that very moment.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, Open } from "../../../ffi/files.ts";
import { awaitReadable } from "../../../ffi/process.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { openEntry } from "./access.ts";
import { fileOnDisk, type Leaf, leafOnDisk } from "./leaf.ts";
import type { Entry } from "./read_tree.ts";
import * as files from "../../../ffi/files.ts";

/** Says which bytes may be destroyed. */
export interface Ownership {
  /** Whether what a file holds may be someone's only copy. */
  isForeign(entry: Entry, status: FileStatus, found: Leaf): boolean;
  /** Whether Sideeye or a command has changed the file, so that it cannot be left as it is. */
  wasAltered(status: FileStatus): boolean;
  /** Sideeye gave the file this content, or with none, removed it. */
  note?(status: FileStatus, content?: Leaf): void;
  /** The file had this content already. */
  confirm?(status: FileStatus, content: Leaf): void;
}

/** Copies a file to safety. */
export type Rescue = (entry: Entry, found: Leaf) => void;

/** Another program has the file open for writing, so it is left as it is. */
export class FileInUse extends Error {
  override name = "FileInUse";
}

/** A file that has no name any more, and that a program which opened it in time can still write to. */
interface Unlinked {
  entry: Entry;
  fd: number;
  /** As it was when it was last judged. */
  status: FileStatus;
}

/** An ordinary save keeps its file open for less than this. */
const PATIENCE_MILLISECONDS = 200;
const MOST_UNLINKED = 96, RECENTLY_UNLINKED = 32, LARGE_BYTES = 64 * 1024;

export class WriteGuard {
  /** The absolute paths of the files that were left as they are. */
  readonly leftInUse = new Set<Bytes>();
  readonly #ownership: Ownership;
  readonly #rescue: Rescue;
  readonly #isShared: boolean;
  /** By identity, the files that stayed open for longer than the patience lasts. */
  readonly #heldOpen = new Set<string>();
  #unlinked: Unlinked[] = [];

  /** Without `isShared`, nobody is expected to write at the same moment. */
  constructor(ownership: Ownership, rescue: Rescue, isShared = true) {
    this.#ownership = ownership;
    this.#rescue = rescue;
    this.#isShared = isShared;
  }

  /** `fd` only reads, and this process has the file open in no other way. */
  isInUse(fd: number): boolean {
    if (!this.#isShared) return false;
    const status = files.statOpen(fd);
    return !this.#ownership.wasAltered(status) && !this.#waitUntil(status, () => !files.hasWriter(fd));
  }

  refuseFileInUse(entry: Entry, fd: number): void {
    if (!this.isInUse(fd)) return;
    this.leftInUse.add(entry.path);
    throw new FileInUse();
  }

  /** Others wait from here until `fd` closes. Returns false where the file held something foreign. */
  beforeWriting(entry: Entry, fd: number): boolean {
    this.#excludeOpeners(fd);
    return !this.#rescueIfForeign(entry, files.statOpen(fd), fd);
  }

  afterCreating(entry: Entry, fd: number): void {
    if (!this.#isShared) return;
    this.#excludeOpeners(fd);
    const status = files.statOpen(fd);
    if (!status.size) return;
    this.#rescue(entry, fileOnDisk(fd, status));
    files.resize(fd, 0);
  }

  afterWriting(status: FileStatus | undefined, inode: Inode): void {
    if (status) this.#ownership.note?.(status, inode);
  }

  afterComparing(status: FileStatus, inode: Inode): void {
    this.#ownership.confirm?.(status, inode);
  }

  /** Removes a name that is no directory's. */
  remove(entry: Entry, status: FileStatus): void {
    const { directory, name } = entry;
    const fd = status.kind === "file" ? tolerating(() => openEntry(entry, Open.READ), Errno.EACCES) : undefined;
    let judged = status;
    try {
      if (fd !== undefined) {
        this.refuseFileInUse(entry, fd);
        judged = files.statOpen(fd);
      }
      if (fd !== undefined || status.kind === "symlink") this.#rescueIfForeign(entry, judged, fd);
      if (this.#isShared) this.#removeIfStill(entry, judged);
      else files.remove(directory, name);
    } catch (error) {
      if (fd !== undefined) files.close(fd);
      throw error;
    }
    if (judged.links === 1) this.#ownership.note?.(judged);
    if (fd === undefined) return;
    this.#hold({ entry, fd, status: judged });
    this.afterUnlinking(judged.identity);
  }

  /** A command is about to take the file's last name away. `status` is as the command left it. */
  watchUnlinked(entry: Entry, status: FileStatus): void {
    const fd = this.#isShared ? tolerating(() => openEntry(entry, Open.READ)) : undefined;
    if (fd !== undefined) this.#hold({ entry, fd, status });
  }

  /** A large file's room is given back at once, unless someone is writing to it. */
  afterUnlinking(identity: string): void {
    this.#release(({ fd, status }) =>
      status.identity === identity &&
      (files.statOpen(fd).links > 0 || (status.size > LARGE_BYTES && !files.hasWriter(fd)))
    );
  }

  /** The command goes on using a file that it unlinked. */
  stopWatching(identity: string): void {
    this.#release(({ status }) => status.identity === identity, false);
  }

  /** Rescues what was written to files after they had lost their names. */
  close(): void {
    this.#release(({ fd, status }) => (this.#waitUntil(status, () => !files.hasWriter(fd)), true));
  }

  #rescueIfForeign(entry: Entry, status: FileStatus, fd?: number): boolean {
    const found = leafOnDisk(entry, status, fd), isForeign = this.#ownership.isForeign(entry, status, found);
    if (isForeign) this.#rescue(entry, found);
    return isForeign;
  }

  /** Another file may be renamed onto the name at any moment, so it is first moved to one that nobody else knows. */
  #removeIfStill(entry: Entry, judged: FileStatus): void {
    const { directory, name } = entry;
    const aside = { ...entry, name: name.replace(/[^/]*$/, `.sideeye-removing-${Deno.pid}`) };
    // A full disk may have no room for one more name.
    const isAside = tolerating(() => (files.rename(directory, name, directory, aside.name), true), Errno.ENOSPC);
    const found = isAside && files.stat(directory, aside.name);
    if (found && found.identity !== judged.identity) return this.remove(aside, found);
    files.remove(directory, isAside ? aside.name : name);
  }

  #hold(unlinked: Unlinked): void {
    if (!this.#isShared || unlinked.status.links > 1) return files.close(unlinked.fd);
    this.#unlinked.push(unlinked);
    if (this.#unlinked.length < MOST_UNLINKED) return;
    const older = new Set(this.#unlinked.slice(0, -RECENTLY_UNLINKED));
    this.#release((one) => older.has(one) && !files.hasWriter(one.fd));
  }

  #release(isDone: (unlinked: Unlinked) => boolean, rescues = true): void {
    this.#unlinked = this.#unlinked.filter((unlinked) => {
      if (!isDone(unlinked)) return true;
      files.closing(unlinked.fd, (fd) => {
        const { entry, status: then } = unlinked, now = files.statOpen(fd);
        const hasChanged = now.size !== then.size || now.mtime !== then.mtime;
        if (rescues && hasChanged && !now.links) this.#rescue(entry, fileOnDisk(fd, now));
      });
    });
  }

  #excludeOpeners(fd: number): void {
    if (this.#isShared) this.#waitUntil(files.statOpen(fd), () => files.tryExcludeOpeners(fd));
  }

  #waitUntil({ identity }: FileStatus, isFree: () => boolean): boolean {
    const deadline = performance.now() + (this.#heldOpen.has(identity) ? 0 : PATIENCE_MILLISECONDS);
    while (!isFree()) {
      if (performance.now() >= deadline) return this.#heldOpen.add(identity), false;
      awaitReadable([], 1);
    }
    this.#heldOpen.delete(identity);
    return true;
  }
}
