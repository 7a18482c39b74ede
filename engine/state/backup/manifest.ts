// The backup's list of files: a header line, then a line of JSON per path, each directory before what it holds.
// Paths, link targets and attribute values are written one character per byte.
import type { Bytes } from "../../../ffi/bytes.ts";
import { type ByteStore, Content } from "../../journal/tree/content.ts";
import { type InodeId, newInodeId, ROOT_SLOT, Tree } from "../../journal/tree/tree.ts";
import { once } from "../../support/once.ts";
import { baseName, parentOf } from "../../support/paths.ts";
import { z } from "../../support/zod.ts";
import type { Original } from "../disk/write_tree.ts";

export interface Backup {
  tree: Tree;
  originals: Map<InodeId, Original>;
  /** The directories above the state that Sideeye made, outermost first. */
  madeParents: string[];
  /** Where the file system that holds the state is mounted, unless that is the root. */
  mount?: string;
}

const schemas = once(() => {
  const integer = z.int().check(z.gte(0));
  const time = z.string().check(z.regex(/^-?\d+$/));
  const path = z.string().check(z.refine((path) => !path || path.split("/").every((name) => !/^\.{0,2}$/.test(name))));

  const header = z.object({
    schema: z.literal("sideeye/backup"),
    version: z.literal(1),
    entries: integer,
    made_parents: z.array(z.string()),
    mount: z.optional(z.string()),
  });

  const line = z.union([
    z.object({ path, same_as: path }),
    z.object({
      path,
      kind: z.enum(["file", "directory", "symlink", "fifo", "socket"]),
      mode: integer,
      uid: integer,
      gid: integer,
      atime: time,
      mtime: time,
      xattrs: z.optional(z.readonly(z.array(z.readonly(z.tuple([z.string(), z.string()]))))),
      target: z.optional(z.string()),
      size: z.optional(integer),
      /** Offset in the file, length, and offset in the backup's bytes. */
      extents: z.optional(z.array(z.tuple([integer, integer, integer]))),
      /** A file that no copy can stand in for. `pin` is a hard link to it, beside the manifest. */
      original: z.optional(z.object({ identity: z.string(), pin: z.optional(z.string().check(z.regex(/^pin-\d+$/))) })),
    }),
  ]);
  return { header, line };
});

type Schemas = ReturnType<typeof schemas>;

export function* manifestLines({ tree, originals, madeParents, mount }: Backup): Generator<string> {
  const entries = [...tree.walk()];
  const header: z.infer<Schemas["header"]> = {
    schema: "sideeye/backup",
    version: 1,
    entries: entries.length,
    made_parents: madeParents,
    mount,
  };
  yield JSON.stringify(header);
  const firstPaths = new Map<InodeId, Bytes>();
  for (const [path, { id, kind, attributes, content, target, slots }] of entries) {
    const first = firstPaths.get(id), original = originals.get(id);
    if (slots.length > 1 && first === undefined) firstPaths.set(id, path);
    const line: z.infer<Schemas["line"]> = first !== undefined ? { path, same_as: first } : {
      path,
      kind,
      ...attributes,
      atime: String(attributes.atime),
      mtime: String(attributes.mtime),
      target: target || undefined,
      size: content.size || undefined,
      extents: content.size ? content.extents.map(({ at, length, from }) => [at, length, from]) : undefined,
      // A path through a descriptor means nothing to another process.
      original: original &&
        { identity: original.identity, pin: original.follow ? undefined : original.path && baseName(original.path) },
    };
    yield JSON.stringify(line);
  }
}

/** Throws on anything but a whole manifest. An original's path is relative to the manifest's directory. */
export function parseManifest(text: string, store: ByteStore, storeSize: number): Backup {
  const [first, ...lines] = text.trimEnd().split("\n");
  const header = schemas().header.parse(JSON.parse(first));
  if (lines.length !== header.entries) throw new Error("its list of files is cut short");
  const tree = new Tree(), originals = new Map<InodeId, Original>();
  const idOf = (path: Bytes): InodeId => {
    const inode = tree.lookup(path);
    if (!inode) throw new Error("its list of files is out of order");
    return inode.id;
  };
  for (const text of lines) {
    const line = schemas().line.parse(JSON.parse(text));
    const slot = line.path ? { directory: idOf(parentOf(line.path)), name: baseName(line.path) } : ROOT_SLOT;
    const inode = "same_as" in line ? idOf(line.same_as) : newInodeId();
    if (!("same_as" in line)) {
      const { kind, mode, uid, gid, xattrs, target, size, extents = [] } = line;
      if (extents.some(([, length, from]) => from + length > storeSize)) throw new Error("its bytes are cut short");
      const attributes = { mode, uid, gid, xattrs, atime: BigInt(line.atime), mtime: BigInt(line.mtime) };
      const content = new Content(size, extents.map(([at, length, from]) => ({ at, length, store, from })));
      tree.apply({ type: "create", inode, kind, attributes, content, target });
      if (line.original) originals.set(inode, { identity: line.original.identity, path: line.original.pin });
    }
    tree.apply({ type: "name", slot, inode });
  }
  return { tree, originals, madeParents: header.made_parents, mount: header.mount };
}
