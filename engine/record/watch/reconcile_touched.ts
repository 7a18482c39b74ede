// Reconciliation for `run`: only what the command touched is compared with the disk.
import type { Bytes } from "../../../ffi/bytes.ts";
import { closing, Open, readLink } from "../../../ffi/files.ts";
import type { Recording } from "../../journal/journal.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import type { Inode } from "../../journal/tree/tree.ts";
import { openAsOwner } from "../../state/disk/access.ts";
import { contentOfFile } from "../../state/disk/stores.ts";
import { quoted } from "../../support/words.ts";
import { unaccounted } from "../reconcile.ts";
import type { LazyScope } from "./lazy_scope.ts";
import { reaching, statusAt } from "./long_paths.ts";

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
  const status = statusAt(path);
  if (!status || !inode || status.kind !== inode.kind) return !status && !inode;
  return reaching(path, ({ directory, name }) => {
    if (inode.kind === "symlink") return readLink(directory, name) === inode.target;
    return inode.kind !== "file" ||
      closing(openAsOwner(directory, name, Open.READ), (fd) => sameBytes(contentOfFile(fd, status), inode.content));
  });
}
