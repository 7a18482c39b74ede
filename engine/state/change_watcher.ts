// Learns from inotify what a check changed. Files are watched too, since a directory's watch hears nothing of a
// change made through a hard link elsewhere.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { close, openWatcher, readAll, readSome, STREAM, watch } from "../../ffi/files.ts";
import { awaitReadable } from "../../ffi/process.ts";
import { join } from "../support/paths.ts";
import type { Entry } from "./disk/read_tree.ts";
import type { Suspects } from "./disk/selection.ts";

const IN_ATTRIB = 0x4, IN_Q_OVERFLOW = 0x4000, IN_IGNORED = 0x8000;
const EVENT_HEADER = 16;

export class Watcher {
  readonly #fd = openWatcher();
  /** The user's other programs draw on the same allowance. */
  readonly #mostWatches = Number(tolerating(() => readAll("/proc/sys/fs/inotify/max_user_watches")) ?? 8192) / 2;
  readonly #paths = new Map<number, Bytes[]>();
  readonly #unwatched = new Set<Bytes>();
  readonly #buffer = new Uint8Array(65536);

  /** A path that cannot be watched counts as changed every time. */
  add(path: Bytes, { directory, name }: Entry): void {
    const hasRoom = this.#paths.size < this.#mostWatches;
    const watched = hasRoom ? tolerating(() => watch(this.#fd, directory, name)) : undefined;
    if (watched === undefined) return void this.#unwatched.add(path);
    this.#unwatched.delete(path);
    const paths = this.#paths.get(watched);
    if (!paths) this.#paths.set(watched, [path]);
    else if (!paths.includes(path)) paths.push(path);
  }

  /** What changed since the last call. After an overflow, that is the whole tree. */
  takeChanges(): Suspects {
    const changes = { alone: new Set<Bytes>(), subtrees: new Set(this.#unwatched) };
    const view = new DataView(this.#buffer.buffer);
    while (awaitReadable([this.#fd], 0).length) {
      const size = readSome(this.#fd, this.#buffer, STREAM);
      for (let at = 0; at < size;) {
        const watched = view.getInt32(at, true), mask = view.getUint32(at + 4, true);
        const nameStart = at + EVENT_HEADER;
        at = nameStart + view.getUint32(at + 12, true);
        if (mask & IN_Q_OVERFLOW) changes.subtrees.add("");
        if (mask & IN_IGNORED) this.#paths.delete(watched);
        const name = fromArray(this.#buffer, nameStart, at).replace(/\0+$/, "");
        for (const path of this.#paths.get(watched) ?? []) {
          (mask & IN_ATTRIB ? changes.alone : changes.subtrees).add(join(path, name));
        }
      }
    }
    return changes;
  }

  close(): void {
    close(this.#fd);
  }
}
