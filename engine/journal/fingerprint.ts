// Tells worlds apart by names, kinds, modes, owners, xattrs, links and bytes, hashing only what each step changed.
import type { Bytes } from "../../ffi/bytes.ts";
import { ContentHash, type Hash } from "./content_hash.ts";
import type { Change } from "./cursor.ts";
import { accessOf, type Inode, type InodeId, type Tree } from "./tree/tree.ts";

/** What one inode adds to the fingerprint. */
interface Share {
  /** The XOR of its paths' hashes, so that one more link costs one hash. Zero once it has no path. */
  names: bigint;
  bytes: ContentHash;
  value: bigint;
}

export class Fingerprint {
  /** Zero for the starting state. */
  value = 0n;
  readonly #start: Tree;
  readonly #hash: Hash;
  readonly #occupants = new Map<Bytes, InodeId | undefined>();
  readonly #shares = new Map<InodeId, Share>();

  private constructor(start: Tree, hash: Hash) {
    this.#start = start;
    this.#hash = hash;
  }

  static async from(start: Tree): Promise<Fingerprint> {
    // Loading it would slow every start, and only a run with a check needs it.
    const { createHash } = await import("node:crypto");
    return new Fingerprint(start, (...parts) => {
      const hash = createHash("sha256");
      for (const part of parts) hash.update(part);
      return BigInt(`0x${hash.digest("hex")}`);
    });
  }

  update(world: Tree, change: Change): void {
    const changed = new Set<InodeId>();
    const shareOf = (id: InodeId): Share => (changed.add(id), this.#shares.get(id) ?? this.#admit(world.get(id)));
    for (const { inode, from, to } of change.ranges) shareOf(inode).bytes.touch(world.get(inode).content, from, to);
    for (const path of new Set([...change.paths, ...change.restamped])) {
      const was = this.#occupants.has(path) ? this.#occupants.get(path) : this.#start.lookup(path)?.id;
      const is = world.lookup(path)?.id, name = was === is ? 0n : this.#hash(path);
      this.#occupants.set(path, is);
      for (const id of [was, is]) if (id !== undefined) shareOf(id).names ^= name;
    }
    for (const id of changed) {
      const share = this.#shares.get(id)!, value = this.#valueOf(world.get(id), share);
      this.value ^= share.value ^ value;
      share.value = value;
    }
  }

  /** An inode that was there at the start is first hashed as it was then. */
  #admit(inode: Inode): Share {
    const original = this.#start.find(inode.id);
    const share = { names: 0n, bytes: new ContentHash((original ?? inode).content), value: 0n };
    if (original) {
      for (const path of this.#start.pathsOf(inode.id)) share.names ^= this.#hash(path);
      share.value = this.#valueOf(original, share);
    }
    this.#shares.set(inode.id, share);
    return share;
  }

  #valueOf({ kind, attributes, content, target }: Inode, { names, bytes }: Share): bigint {
    if (!names) return 0n;
    return this.#hash(
      [names, bytes.of(content, this.#hash), content.size, kind, accessOf(attributes), target].join(" "),
    );
  }
}
