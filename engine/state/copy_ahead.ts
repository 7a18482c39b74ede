// Makes a private copy's plain small files on other threads, while the real directory is still being read. Whatever it
// leaves out or fails to make, the writer makes afterwards.
import { createFiles, isUsualTime, type NewFile } from "../../ffi/bulk.ts";
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import {
  BY_PATH,
  closing,
  type FileStatus,
  hasAnyXattr,
  makeDirectory,
  Open,
  open,
  statOpen,
} from "../../ffi/files.ts";
import type { Inode, InodeId } from "../journal/tree/tree.ts";
import { join, parentOf } from "../support/paths.ts";

/** A state with fewer files is copied before a thread has started. */
const FILES_BEFORE_THREADS = 256;
const BATCH = 1000, LARGEST_FILE = 64 * 1024, MOST_BYTES_WAITING = 64 * 2 ** 20;

export class CopyAhead {
  /** For each file that is in the copy, its identity there. */
  readonly #made = new Map<InodeId, string>();
  readonly #storage: Bytes;
  /** That of a new file in the copy. Undefined where one would inherit an access list. */
  readonly #owner?: Pick<FileStatus, "uid" | "gid">;
  readonly #directories = new Set<Bytes>([""]);
  readonly #batches: Promise<void>[] = [];
  #batch: { directory: Bytes; files: (NewFile & { id: InodeId })[] } = { directory: "", files: [] };
  #seen = 0;
  #bytesWaiting = 0;

  constructor(storage: Bytes) {
    this.#storage = storage;
    this.#owner = closing(open(BY_PATH, storage, Open.READ), (fd) => hasAnyXattr(fd) ? undefined : statOpen(fd));
  }

  add(
    directory: Bytes,
    name: Bytes,
    { id, kind, content, attributes }: Omit<Inode, "slots" | "target">,
    { links, allocated }: FileStatus,
  ): void {
    const { mode, uid, gid, atime, mtime, xattrs } = attributes, { size } = content;
    const isPlain = kind === "file" && links === 1 && !xattrs && mode <= 0o777 &&
      size <= Math.min(LARGEST_FILE, allocated) && isUsualTime(atime) && isUsualTime(mtime);
    if (!isPlain || uid !== this.#owner?.uid || gid !== this.#owner.gid) return;
    if (++this.#seen <= FILES_BEFORE_THREADS || this.#bytesWaiting > MOST_BYTES_WAITING) return;
    if (directory !== this.#batch.directory || this.#batch.files.length === BATCH) this.#send(directory);
    this.#batch.files.push({ id, name, mode, atime, mtime, size, read: (into) => content.read(0, into) });
  }

  /** Resolves once no thread writes any more. */
  async finish(): Promise<ReadonlyMap<InodeId, string>> {
    try {
      this.#send("");
    } finally {
      await Promise.all(this.#batches);
    }
    return this.#made;
  }

  #send(next: Bytes): void {
    const { directory, files } = this.#batch, bytes = files.reduce((sum, { size }) => sum + size, 0);
    this.#batch = { directory: next, files: [] };
    if (!files.length || !tolerating(() => this.#makeDirectories(directory))) return;
    this.#bytesWaiting += bytes;
    this.#batches.push(
      createFiles(join(this.#storage, directory), files).then((identities) => {
        identities.forEach((identity, index) => identity && this.#made.set(files[index].id, identity));
        this.#bytesWaiting -= bytes;
      }),
    );
  }

  #makeDirectories(directory: Bytes): true {
    if (this.#directories.has(directory)) return true;
    this.#makeDirectories(parentOf(directory));
    tolerating(() => makeDirectory(BY_PATH, join(this.#storage, directory)), Errno.EEXIST);
    return this.#directories.add(directory), true;
  }
}
