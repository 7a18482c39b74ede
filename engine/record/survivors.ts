import { tolerating } from "../../ffi/errno.ts";
import { BY_PATH, closing, list, Open, open, stat } from "../../ffi/files.ts";
import { describeProcess } from "../commands/keeper.ts";
import type { Recording } from "./journal.ts";
import type { Mirror } from "./mirror.ts";
import { isOpenForWriting } from "./request.ts";
import { describeDescriptor } from "./traced_thread.ts";

/** Names the processes that outlived the operation, and the state's files that they could still write to. */
export function describeSurvivors(pids: number[], mirror: Mirror): Pick<Recording, "survivors" | "heldOpen"> {
  const heldOpen = pids.flatMap((pid) => {
    const fds = tolerating(() => closing(open(BY_PATH, `/proc/${pid}/fd`, Open.READ | Open.DIRECTORY), list)) ?? [];
    return fds.flatMap((fd) => {
      const status = tolerating(() => stat(BY_PATH, `/proc/${pid}/fd/${fd}`, true));
      const id = status?.kind === "file" ? mirror.known.get(status.identity) : undefined;
      if (id === undefined || !isOpenForWriting(describeDescriptor(pid, fd).flags)) return [];
      return mirror.tree.pathsOf(id).map((path) => ({ process: describeProcess(pid), path }));
    });
  });
  return { survivors: pids.map(describeProcess), heldOpen };
}
