// Learns from inotify what a check changed.
import { type Bytes, fromArray } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { close, openWatcher, readSome, STREAM, watch } from "../../ffi/files.ts";
import { join } from "../paths.ts";

const IN_ATTRIB = 0x4, IN_Q_OVERFLOW = 0x4000, IN_IGNORED = 0x8000;
const EVENT_HEADER = 16;

export class Watcher {
  readonly #fd = openWatcher();
  readonly #paths = new Map<number, Bytes>();
  readonly #buffer = new Uint8Array(65536);

  add(path: Bytes, directoryFd: number): void {
    this.#paths.set(watch(this.#fd, directoryFd), path);
  }

  /** What changed since the last call. After an overflow, that is the whole tree. */
  takeChanges(): { alone: Set<Bytes>; subtrees: Set<Bytes> } {
    const changes = { alone: new Set<Bytes>(), subtrees: new Set<Bytes>() };
    const view = new DataView(this.#buffer.buffer);
    for (let size; (size = tolerating(() => readSome(this.#fd, this.#buffer, STREAM), Errno.EAGAIN));) {
      for (let at = 0; at < size;) {
        const watched = view.getInt32(at, true), mask = view.getUint32(at + 4, true);
        const nameStart = at + EVENT_HEADER;
        at = nameStart + view.getUint32(at + 12, true);
        const directory = this.#paths.get(watched);
        if (mask & IN_Q_OVERFLOW) changes.subtrees.add("");
        else if (mask & IN_IGNORED) this.#paths.delete(watched);
        else if (directory !== undefined) {
          const path = join(directory, fromArray(this.#buffer, nameStart, at).replace(/\0+$/, ""));
          (mask & IN_ATTRIB ? changes.alone : changes.subtrees).add(path);
        }
      }
    }
    return changes;
  }

  close(): void {
    close(this.#fd);
  }
}
