// Picks, from a call's stack, the innermost frame in the program's own code, and the frames that led to it.
import type { Call } from "../journal/journal.ts";
import type { Stack } from "../journal/stack.ts";
import { nativeFrames, type ResolvedFrame } from "./native_frames.ts";
import type { CallSite, StackFrame } from "./schema.ts";

export type { ResolvedFrame };

const MAX_STACK_FRAMES = 8;

type Caller = Pick<Call, "process" | "function" | "stack">;

/** All of them, innermost first. Give many stacks to Promise.all: each module is then read once for them all. */
export async function framesOf({ frames, source }: Stack): Promise<ResolvedFrame[]> {
  if (!source) return await nativeFrames(frames);
  return source.map(({ function: name, file, line, digest, owner }) => ({
    ...name && { function: name },
    file,
    line,
    ...digest && { file_digest: digest },
    owner,
  }));
}

export async function callSiteOf(call: Caller): Promise<CallSite> {
  return callSiteAmong(call, call.stack ? await framesOf(call.stack) : []);
}

/** `frames` are the call's, or those of them that may be its site. */
export function callSiteAmong({ process, function: seen, stack }: Caller, frames: ResolvedFrame[]): CallSite {
  const name = stack?.libcFunction ?? seen;
  // "stdio" is the shim's word for a stream's flush, which the kernel gate sees as a write.
  const site = { process: process.name, pid: process.pid, call: name === "stdio" ? "write" : name };
  const chosen = choose(frames);
  if (!chosen) return site;
  const { owner, ...place } = chosen;
  const callers = frames.slice(frames.indexOf(chosen) + 1)
    .filter((frame) => (frame.owner !== "runtime" || owner === "runtime") && !isRepeatOf(chosen, frame));
  return { ...site, ...place, stack: [chosen, ...callers].slice(0, MAX_STACK_FRAMES).map(reported) };
}

function choose(frames: ResolvedFrame[]): ResolvedFrame | undefined {
  const own = frames.find(({ owner }) => owner === "program");
  if (own) return own;
  const borrowed = frames.filter(({ owner }) => owner === "dependency");
  // A place in libc tells nobody anything, but a tool that comes with its language lies wholly in the runtime.
  return borrowed.find(({ module, line }) => line && module === borrowed[0].module) ?? borrowed[0] ??
    frames.find(({ module }) => !module);
}

/** With no addr2line, one address gives a frame with its line, and another with its symbol. */
function isRepeatOf(site: ResolvedFrame, { module, offset, line }: ResolvedFrame): boolean {
  return !line && site.line !== undefined && module === site.module && offset === site.offset;
}

function reported({ owner, module, offset, file_digest: _, ...place }: ResolvedFrame): StackFrame {
  return { ...place, ...!place.file && { module, offset }, ...owner !== "program" && { owner } };
}
