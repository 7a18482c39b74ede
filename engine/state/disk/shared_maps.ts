// The files that a process has mapped shared, as /proc lists them.
import { tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, readAll, stat } from "../../../ffi/files.ts";
import { queryMappedFiles } from "../../../ffi/process.ts";
import type { Range } from "../../journal/tree/content.ts";

export interface SharedMap {
  addresses: Range;
  /** In the file, of the first address. */
  offset: number;
  /** As for mprotect. */
  access: number;
  isWritable: boolean;
  /** The file is one of these: btrfs and overlayfs list another device than stat gives, and a path can go stale. */
  identities: string[];
}

const SHARED_LINE = /^(\w+)-(\w+) (...)s (\w+) (\w+):(\w+) (\d+) *(.*)$/gm;

/** Undefined where the kernel hides the process, and on macOS. */
export function sharedMapsOf(tid: number): SharedMap[] | undefined {
  const text = tolerating(() => readAll(`/proc/${tid}/maps`));
  if (text === undefined) return undefined;
  return Array.from(text.matchAll(SHARED_LINE), ([, from, to, access, offset, major, minor, inode, path]) => ({
    addresses: [parseInt(from, 16), parseInt(to, 16)],
    offset: parseInt(offset, 16),
    access: [...access].reduce((bits, letter, bit) => letter === "-" ? bits : bits | 1 << bit, 0),
    isWritable: access[1] === "w",
    identities: [
      `${deviceNumber(BigInt(`0x${major}`), BigInt(`0x${minor}`))}:${inode}`,
      tolerating(() => stat(BY_PATH, path))?.identity ?? [],
    ].flat(),
  }));
}

/** The identities of the files that any process has mapped shared and writable. Before Linux 6.11 none answers a query. */
export function writablyMappedFiles(): Set<string> {
  const { identities, unansweredPids } = queryMappedFiles();
  const listed = unansweredPids.flatMap((pid) => sharedMapsOf(pid) ?? []).filter(({ isWritable }) => isWritable);
  return new Set([...identities, ...listed.flatMap((map) => map.identities)]);
}

function deviceNumber(major: bigint, minor: bigint): bigint {
  return minor & 0xffn | major << 8n | (minor >> 8n) << 20n;
}
