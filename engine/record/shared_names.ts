// Notices when two of the jobs of --jobs come to one name outside the state, before either can disturb the other.
import type { Bytes } from "../../ffi/bytes.ts";
import type { FileStatus } from "../../ffi/files.ts";
import { NeedsOneJob } from "../state/state_directory.ts";
import { getOrMake } from "../support/maps.ts";
import { quoted } from "../support/words.ts";
import type { Request } from "./request.ts";

/** Any number of jobs can make a `shared` use of a name: append to it, hold a shared lock, or find that it exists. */
export type Use = "shared" | "exclusive";

export class SharedNames {
  readonly #uses = new Map<Bytes, { jobs: Set<number>; isExclusive: boolean }>();

  /** Throws where the jobs must take turns. */
  note(job: number, role: string, path: Bytes, use: Use): void {
    const known = getOrMake(this.#uses, path, () => ({ jobs: new Set<number>(), isExclusive: false }));
    const isExclusive = known.isExclusive || use === "exclusive";
    // A refused call is not noted, so that the job which came first can finish.
    if (isExclusive && [...known.jobs].some((other) => other !== job)) {
      throw new NeedsOneJob(`the ${role} changes or locks ${quoted(path)}, which its runs would share`);
    }
    known.jobs.add(job);
    known.isExclusive = isExclusive;
  }
}

/** Of each name in a call. What goes through a descriptor was announced by the open. */
export function useIn({ action, target, appends, truncates, creates }: Request, found?: FileStatus): Use | undefined {
  if (target.path === undefined || creates === "unnamed") return undefined;
  switch (action) {
    case "open":
      return (appends && !truncates) || found?.kind === "directory" ? "shared" : "exclusive";
    case "mkdir":
    case "link":
    case "symlink":
    case "mknod":
      return found ? "shared" : "exclusive";
    case "unlink":
    case "rmdir":
      return found ? "exclusive" : "shared";
    case "rename":
    case "resize":
      return "exclusive";
  }
}
