// The old bytes of files outside the state, on disk before the call that changes them runs. Its list has a header line,
// and then a line of JSON for each file that is saved and for each change of what that file is expected to be.
import type { Bytes } from "../../../ffi/bytes.ts";
import { Errno, tolerating } from "../../../ffi/errno.ts";
import { type FileStatus, Open } from "../../../ffi/files.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { once } from "../../support/once.ts";
import { z } from "../../support/zod.ts";
import { Spool, storeOfFile } from "../disk/stores.ts";
import { manifestLines, parseManifest } from "./manifest.ts";
import * as files from "../../../ffi/files.ts";

export const OUTSIDE_LIST = "outside.jsonl";
const OUTSIDE_BYTES = "outside-bytes";

/** A file or directory as it was before a command changed it. */
export interface SavedFile {
  /** Absolute. */
  path: Bytes;
  tree: Tree;
  identity: string;
  /** `entry` is a directory without what it holds, and `inode` a file that has other names and may lose this one. */
  extent: "whole" | "entry" | "inode";
  /** Another way to the very file. Only the run that saved it has one that needs `follow`. */
  pin?: { path: Bytes; follow?: boolean };
  /** The sidecars that lay beside it then. Any other belongs to what the command made of it. */
  oldSidecars: Bytes[];
  /** Whether a command changed the file itself, and not only its name. */
  wasWritten: boolean;
  /** What the commands left at the path. Undefined while one of them may be changing it. */
  stamp?: string;
}

export function stampOf(status: FileStatus | undefined): string {
  if (!status) return "absent";
  const { identity, kind, mode, uid, gid, size, mtime } = status;
  // Not the change time, which moves whenever the file gains or loses a name.
  return [identity, mode, uid, gid, ...kind === "directory" ? [] : [size, mtime]].join(" ");
}

const HEADER = { schema: "sideeye/outside-backup", version: 1 } as const;
const headerSchema = once(() => z.object({ schema: z.literal(HEADER.schema), version: z.literal(HEADER.version) }));

const lineSchema = once(() =>
  z.union([
    z.object({
      number: z.int(),
      path: z.string().check(z.regex(/^\//)),
      identity: z.string(),
      extent: z.enum(["whole", "entry", "inode"]),
      sidecars: z.array(z.string()),
      manifest: z.array(z.string()),
    }),
    z.object({ number: z.int(), written: z.boolean(), pin: z.optional(z.string()), stamp: z.optional(z.string()) }),
    z.object({ number: z.int(), dropped: z.literal(true) }),
  ])
);

export class OutsideBackup {
  /** Holds the saved bytes. */
  readonly spool: Spool;
  readonly #directory: number;
  readonly #numbers = new Map<SavedFile, number>();
  readonly #open: number[] = [];
  #added = 0;
  #list?: number;

  constructor(directory: number) {
    this.#directory = directory;
    this.spool = new Spool(() => this.#create(OUTSIDE_BYTES));
  }

  get isEmpty(): boolean {
    return this.#list === undefined;
  }

  has(file: SavedFile): boolean {
    return this.#numbers.has(file);
  }

  /** Once this returns, the file can be put back even after a power cut. */
  add(file: SavedFile): void {
    const { path, identity, extent, tree } = file, isFirst = this.#list === undefined;
    this.spool.persist();
    if (isFirst) {
      this.#open.push(this.#list = this.#create(OUTSIDE_LIST));
      this.#append(HEADER);
    }
    this.#numbers.set(file, this.#added++);
    const manifest = [...manifestLines({ tree, originals: new Map(), madeParents: [] })];
    this.#append({ number: this.#numbers.get(file)!, path, identity, extent, sidecars: file.oldSidecars, manifest });
    this.update(file);
    files.sync(this.#list!);
    if (isFirst) files.sync(this.#directory);
  }

  /** Needs no sync: with an older stamp, the file is taken for someone else's, and its old bytes are kept. */
  update(file: SavedFile): void {
    if (!this.has(file)) return;
    const { wasWritten: written, stamp } = file, pin = file.pin?.follow ? undefined : file.pin?.path;
    // A full disk must not keep the file from being put back.
    tolerating(() => this.#append({ number: this.#numbers.get(file)!, written, pin, stamp }));
  }

  drop(file: SavedFile): void {
    if (!this.has(file)) return;
    tolerating(() => this.#append({ number: this.#numbers.get(file)!, dropped: true }));
    this.#numbers.delete(file);
  }

  /** What a run that was killed left, oldest first. Throws where it is damaged. */
  load(): SavedFile[] {
    if (!files.stat(this.#directory, OUTSIDE_LIST)) return [];
    const list = files.open(this.#directory, OUTSIDE_LIST, Open.READ);
    this.#open.push(list);
    const bytes = tolerating(() => files.open(this.#directory, OUTSIDE_BYTES, Open.READ), Errno.ENOENT);
    if (bytes !== undefined) this.#open.push(bytes);
    const text = new Uint8Array(files.statOpen(list).size), saved = new Map<number, SavedFile>();
    files.read(list, text, 0);
    // A last line that was cut short belongs to a call that never ran.
    const [header, ...lines] = new TextDecoder().decode(text).split("\n").slice(0, -1);
    if (header !== undefined) headerSchema().parse(JSON.parse(header));
    for (const line of lines.map((line) => lineSchema().parse(JSON.parse(line)))) {
      if ("dropped" in line) saved.delete(line.number);
      else if ("written" in line) {
        const file = saved.get(line.number)!, pinned = line.pin ? files.stat(files.BY_PATH, line.pin) : undefined;
        // Device numbers can change with a reboot.
        if (pinned) Object.assign(file, { pin: { path: line.pin }, identity: pinned.identity });
        Object.assign(file, { wasWritten: line.written, stamp: line.stamp });
      } else {
        const size = bytes === undefined ? 0 : files.statOpen(bytes).size, { path, identity, extent } = line;
        const { tree } = parseManifest(line.manifest.join("\n"), storeOfFile(bytes ?? -1), size);
        saved.set(line.number, { path, tree, identity, extent, oldSidecars: line.sidecars, wasWritten: true });
      }
    }
    return [...saved.values()];
  }

  close(): void {
    this.spool.close();
    for (const fd of this.#open.splice(0)) files.close(fd);
    this.#list = undefined;
    this.#numbers.clear();
  }

  #create(name: string): number {
    return files.open(this.#directory, name, Open.READ | Open.WRITE | Open.CREATE | Open.EXCLUSIVE);
  }

  #append(line: typeof HEADER | z.infer<ReturnType<typeof lineSchema>>): void {
    const end = files.statOpen(this.#list!).size;
    try {
      files.write(this.#list!, new TextEncoder().encode(`${JSON.stringify(line)}\n`), end);
    } catch (error) {
      files.resize(this.#list!, end);
      throw error;
    }
  }
}
