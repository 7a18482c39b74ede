// What macOS tells through calls, and Linux through /proc.
import { type Bytes, fromArray, readStrings } from "./bytes.ts";
import { checked } from "./errno.ts";
import { helper } from "./helper.ts";

const MOST_PROCESSES = 32768;

export function mountedPaths(): Bytes[] {
  return readStrings((buffer) => checked(helper().se_mount_points(buffer, buffer.length), "list the mount points"));
}

/** The running descendants of a keeper that has not been reaped. */
export function familyOf(keeper: number): number[] {
  const pids = new Int32Array(MOST_PROCESSES);
  return [...pids.subarray(0, checked(helper().se_family(keeper, pids, pids.length), "list the processes"))];
}

/** Undefined for a process that is gone or hidden. */
export function nameOfProcess(pid: number): Bytes | undefined {
  const name = new Uint8Array(256), length = helper().se_process_name(pid, name, name.length);
  return length > 0 ? fromArray(name, 0, length) : undefined;
}

/** The identities of the files that a process has open or mapped for writing. Fails with EPERM for another user's. */
export function writableFilesOf(pid: number): string[] {
  return readStrings((buffer) => checked(helper().se_writable_files(pid, buffer, buffer.length), "list open files"));
}
