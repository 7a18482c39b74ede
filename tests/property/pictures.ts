// A state as plain data, by path, taken either from the disk with Deno's own file API or from one of Sideeye's trees.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";

const NO_BYTES = Buffer.alloc(0);
const bufferOf = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Each entry's `group` is the first name of its inode. */
function pictureOf(entries) {
  const firstNames = new Map();
  return new Map(
    entries.sort((a, b) => a.path < b.path ? -1 : 1).map(({ path, inode, ...entry }) => {
      if (!firstNames.has(inode)) firstNames.set(inode, path);
      return [path, { ...entry, group: firstNames.get(inode) }];
    }),
  );
}

export function pictureOfDisk(root) {
  const entries = [];
  const visit = (path) => {
    const absolute = `${root}/${path}`, status = Deno.lstatSync(absolute);
    entries.push({
      path,
      inode: status.ino,
      kind: status.isFile ? "file" : status.isDirectory ? "directory" : status.isSymlink ? "symlink" : "fifo",
      mode: status.mode & 0o7777,
      target: status.isSymlink ? Deno.readLinkSync(absolute) : "",
      bytes: status.isFile ? bufferOf(Deno.readFileSync(absolute)) : NO_BYTES,
    });
    if (status.isDirectory) {
      for (const { name } of Deno.readDirSync(absolute)) {
        visit(path ? `${path}/${name}` : name);
      }
    }
  };
  visit("");
  return pictureOf(entries);
}

export function pictureOfTree(tree) {
  return pictureOf(Array.from(tree.walk(), ([path, { id, kind, attributes: { mode }, target, content }]) => (
    { path, inode: id, kind, mode, target, bytes: bufferOf(content.head(Infinity)) }
  )));
}

/** Undefined where the two are equal. */
export function differenceOf(first, second, fields = ["kind", "target", "mode", "group"]) {
  for (const path of new Set([...first.keys(), ...second.keys()])) {
    const a = first.get(path), b = second.get(path);
    if (!a || !b) return `"${path}" is only in the ${a ? "first" : "second"}`;
    const field = fields.find((field) => a[field] !== b[field]);
    if (field) return `"${path}" has ${field} ${a[field]} and ${b[field]}`;
    if (!a.bytes.equals(b.bytes)) return `"${path}" differs in its ${a.bytes.length} and ${b.bytes.length} bytes`;
  }
}

export function assertSamePicture(first, second, what) {
  const difference = differenceOf(first, second);
  assert.ok(!difference, `${what}: ${difference}`);
}
