// The processes that outlive the operation.
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, list, Open, open, readAll, stat, tryStat } from "../../ffi/files.ts";
import { writableFilesOf } from "../../ffi/macos.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import type { Recording } from "../journal/journal.ts";
import { describeProcess } from "../process/keeper.ts";
import { Refusal } from "../support/refusal.ts";
import type { Mappings } from "./mappings.ts";
import type { Recorder } from "./recorder.ts";
import { isOpenForWriting } from "./request.ts";
import { sharedMapsOf } from "../state/disk/shared_maps.ts";
import { describeDescriptor } from "./traced_thread.ts";

/** Names them, and the state's files that they could still write to. */
export function describeSurvivors(
  pids: number[],
  { mirror, mappings }: Recorder,
): Pick<Recording, "survivors" | "heldOpen"> {
  const heldOpen = pids.flatMap((pid) =>
    [...new Set(writableByProcess(pid, mappings))].flatMap((identity) => {
      const id = mirror.known.get(identity);
      if (id === undefined || mirror.tree.get(id).kind !== "file") return [];
      return mirror.tree.pathsOf(id).map((path) => ({ process: describeProcess(pid), path }));
    })
  );
  return { survivors: pids.map(describeProcess), heldOpen };
}

/** What a hidden process holds cannot be told, and must not be taken for nothing. */
export function refuseHiddenSurvivors(pids: number[]): void {
  const hidden = pids.find(isHidden);
  if (hidden === undefined) return;
  throw new Refusal(
    "unresolvable_path",
    `${describeProcess(hidden)} outlived the operation, and Sideeye may not see which files it has open`,
    "The kernel hides a process that is setuid, unreadable or not dumpable. Have the operation stop it, or run Sideeye as root.",
  );
}

function isHidden(pid: number): boolean {
  if (IS_MACOS) return !tolerating(() => tolerating(() => writableFilesOf(pid), Errno.ESRCH) ?? []);
  return tryStat(BY_PATH, `/proc/${pid}/cwd`, true) === -Errno.EACCES &&
    // One that has just ended is hidden too, but has no memory.
    tolerating(() => readAll(`/proc/${pid}/status`))?.includes("VmSize:") === true;
}

function writableByProcess(pid: number, mappings: Mappings): string[] {
  if (IS_MACOS) return tolerating(() => writableFilesOf(pid)) ?? [];
  return namesIn(`/proc/${pid}/task`).flatMap((tid) => writableBy(+tid, mappings));
}

/** The identities of the files that a thread has open or mapped for writing. A first thread that ended has none. */
function writableBy(tid: number, mappings: Mappings): string[] {
  const opened = namesIn(`/proc/${tid}/fd`).filter((fd) => isOpenForWriting(describeDescriptor(tid, fd).flags))
    .flatMap((fd) => tolerating(() => stat(BY_PATH, `/proc/${tid}/fd/${fd}`, true))?.identity ?? []);
  // A mapping whose stores are trapped looks read-only.
  const mapped =
    sharedMapsOf(tid)?.flatMap(({ isWritable, identities }) =>
      identities.filter((identity) => isWritable || mappings.wasWritable(identity))
    ) ?? [];
  return [...opened, ...mapped];
}

function namesIn(directory: string): string[] {
  return tolerating(() => closing(open(BY_PATH, directory, Open.READ | Open.DIRECTORY), list)) ?? [];
}
