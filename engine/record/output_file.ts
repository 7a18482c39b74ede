// The file that $SIDEEYE_OUTPUT names. Its path leads through a symlink, whose access time shows whether a command has
// used it in any way, be it only to ask for its size.
import { type Bytes, fromText } from "../../ffi/bytes.ts";
import { BY_PATH, close, makeSymlink, Open, open, resize, setMode, setTimes, stat, write } from "../../ffi/files.ts";

/** Any write by a command moves the file's time away from this. */
const LONG_AGO = 0n;

export class OutputFile {
  readonly path: Bytes;
  readonly #file: Bytes;
  readonly #link: Bytes;
  #fd?: number;
  #identity?: string;
  #shown: Uint8Array = new Uint8Array();
  readonly #keepsAccessTimes: boolean;

  /** `directory` is its own. */
  constructor(directory: string) {
    [this.#file, this.#link] = ["stdout", "now"].map((name) => fromText(`${directory}/${name}`));
    this.path = `${this.#link}/stdout`;
    makeSymlink(BY_PATH, this.#link, ".");
    this.show(this.#shown);
    stat(BY_PATH, this.path);
    this.#keepsAccessTimes = stat(BY_PATH, this.#link)!.atime !== LONG_AGO;
  }

  /** Since the last `show`. Where the file system does not tell, it may have been. */
  get wasUsed(): boolean {
    return !this.#keepsAccessTimes || stat(BY_PATH, this.#link)?.atime !== LONG_AGO;
  }

  /** One start of a buffer after another costs only their difference. */
  show(bytes: Uint8Array): void {
    const status = stat(BY_PATH, this.#file);
    if (this.#fd === undefined || status?.identity !== this.#identity) {
      this.close();
      this.#fd = open(BY_PATH, this.#file, Open.WRITE | Open.CREATE);
      setMode(BY_PATH, this.#file, 0o644);
      this.#identity = stat(BY_PATH, this.#file)!.identity;
    }
    const kept = status?.mtime === LONG_AGO && bytes.buffer === this.#shown.buffer ? this.#shown.length : 0;
    if (bytes.length > kept) write(this.#fd!, bytes.subarray(kept), kept);
    if (status?.size !== bytes.length) resize(this.#fd!, bytes.length);
    this.#shown = bytes;
    for (const path of [this.#file, this.#link]) setTimes(BY_PATH, path, LONG_AGO, LONG_AGO);
  }

  close(): void {
    if (this.#fd !== undefined) close(this.#fd);
    this.#fd = undefined;
  }
}
