import type { Bytes } from "../../ffi/bytes.ts";
import { tolerating } from "../../ffi/errno.ts";
import { closing, Open, open, readXattrs } from "../../ffi/files.ts";
import { absolutePathOf, locate, release } from "./place.ts";
import type { Target } from "./request.ts";
import type { TracedThread } from "./traced_thread.ts";

const SET_ID_BITS = 0o6000, GROUP_EXECUTES = 0o010, SETUID = 0o4000;

/** The path of a setuid or like program, which under ptrace would start without its privileges. */
export function privilegedProgram(thread: TracedThread, target: Target): Bytes | undefined {
  const place = locate(thread, { action: "open", function: "execve", target }, target, true);
  try {
    if (place?.status?.kind !== "file") return undefined;
    const { mode } = place.status, how = Open.READ | (place.follow ? Open.FOLLOW : 0);
    const isSetId = (mode & SET_ID_BITS) !== 0 && (mode & (SETUID | GROUP_EXECUTES)) !== 0;
    const xattrs = tolerating(() => closing(open(place.directory, place.name, how), readXattrs));
    return isSetId || xattrs?.some(([name]) => name === "security.capability") ? absolutePathOf(place) : undefined;
  } finally {
    release(place);
  }
}
