// Reconciliation for `run`: only what the command touched is compared with the disk.
import type { Bytes } from "../../ffi/bytes.ts";
import { BY_PATH, closing, Open, readLink, stat } from "../../ffi/files.ts";
import type { Recording } from "../record/journal.ts";
import { unaccounted } from "../record/reconcile.ts";
import { openAsOwner } from "../state/access.ts";
import { contentOfFile } from "../state/stores.ts";
import { sameBytes } from "../tree/compare.ts";
import type { Inode } from "../tree/tree.ts";
import { quoted } from "../words.ts";
import type { LazyScope } from "./lazy_scope.ts";

export function reconcileTouched({ final, calls }: Recording, scope: LazyScope): void {
  const absent = [...scope.touchedNames()].filter(([slot]) => !final.at(slot)).map((
    [, path],
  ): [Bytes, undefined] => [path, undefined]);
  for (const [path, inode] of [...final.walk(), ...absent]) {
    if (!isOnDisk(`/${path}`, inode)) {
      throw unaccounted(`After the run ${quoted(`/${path}`)} had changed`, calls.length, false);
    }
  }
}

function isOnDisk(path: Bytes, inode: Inode | undefined): boolean {
  const status = stat(BY_PATH, path);
  if (!status || !inode || status.kind !== inode.kind) return !status && !inode;
  if (inode.kind === "symlink") return readLink(BY_PATH, path) === inode.target;
  return inode.kind !== "file" ||
    closing(openAsOwner(BY_PATH, path, Open.READ), (fd) => sameBytes(contentOfFile(fd, status), inode.content));
}
