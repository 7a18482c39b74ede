// What an operation did to the state, in a form that can leave the sandbox and be compared.
import { sha256 } from "../../../ffi/build.ts";
import { toText } from "../../../ffi/bytes.ts";
import type { Recording } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { hashOfText } from "../../support/hashes.ts";
import type { Change, Digest } from "./probe_protocol.ts";

const CHUNK = 2 ** 22, MOST_TEXT_BYTES = 2 * 2 ** 20;

export async function changesOf({ start, final }: Recording): Promise<Change[]> {
  let room = MOST_TEXT_BYTES;
  const digestOf = async (inode: Inode | undefined): Promise<Digest> => {
    if (!inode) return undefined;
    const { kind, content, target, attributes: { mode } } = inode, size = content.size + target.length;
    const text = size <= room ? textOf(inode) : undefined;
    if (text !== undefined) room -= size;
    return { kind, mode: mode & 0o7777, size, hash: await hashOf(inode), text };
  };
  const changes: Change[] = [];
  for (const { path } of diffTrees(start, final)) {
    const before = await digestOf(start.lookup(path)), after = await digestOf(final.lookup(path));
    changes.push({ path: toText(path), before, after });
  }
  return changes;
}

function textOf({ content, target }: Inode): string | undefined {
  const text = toText(target) + new TextDecoder().decode(content.head(content.size));
  return text.includes("\0") || text.includes("\ufffd") ? undefined : text;
}

async function hashOf({ content, target }: Inode): Promise<string> {
  let hash = await hashOfText(target);
  for (let at = 0; at < content.size; at += CHUNK) {
    const chunk = new Uint8Array(Math.min(CHUNK, content.size - at));
    content.read(at, chunk);
    hash = await hashOfText(hash + await sha256(chunk));
  }
  return hash;
}
