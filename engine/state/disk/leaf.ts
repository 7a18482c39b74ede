// One file or symlink, looked at where it lies and without a copy.
import { type FileStatus, readLink } from "../../../ffi/files.ts";
import { Content } from "../../journal/tree/content.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { attributesOf } from "./access.ts";
import type { Entry } from "./read_tree.ts";
import { contentOfFile } from "./stores.ts";

export type Leaf = Pick<Inode, "kind" | "attributes" | "content" | "target">;

/** Its bytes can be read for as long as `fd` is open. */
export function fileOnDisk(fd: number, status: FileStatus): Leaf {
  return { kind: "file", attributes: attributesOf(status, fd), content: contentOfFile(fd, status), target: "" };
}

/** A file comes with its descriptor, and a symlink without. */
export function leafOnDisk({ directory, name }: Entry, status: FileStatus, fd?: number): Leaf {
  if (fd !== undefined) return fileOnDisk(fd, status);
  const target = readLink(directory, name);
  return { kind: "symlink", attributes: attributesOf(status), content: new Content(), target };
}
