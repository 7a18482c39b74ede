// Serves a command's gate until the command is over, and lets a rival run while it is held.
import { tolerating } from "../../ffi/errno.ts";
import { readAll } from "../../ffi/files.ts";
import { untilReadable } from "../../ffi/process.ts";
import type { CommandSetting } from "../process/command.ts";
import type { Keeper } from "../process/keeper.ts";
import type { CallScheduler, Gate } from "./call_scheduler.ts";
import type { Recorder } from "./recorder.ts";
import { isIdle } from "./traced_thread.ts";
import { isTracingSeveral } from "./tracer.ts";

export interface Started {
  keeper: Keeper;
  gate: Gate;
}

export interface Serving {
  recorder: Recorder;
  setting: CommandSetting;
  /** What the command leaves running is waited for until it has made no call for so long. */
  quietSeconds: number;
  onProgress?(calls: number): void;
}

/** `paused` is by the caller's own test. */
export type End = "done" | "late" | "paused";

export async function serveUntilDone(
  { gate, keeper }: Started,
  { recorder, setting, quietSeconds, onProgress }: Serving,
  shouldPause?: () => boolean,
): Promise<End> {
  const { slicer, timeoutSeconds } = setting, deadline = performance.now() + timeoutSeconds * 1000;
  const isQuiet = quietTest(gate, quietSeconds * 1000);
  for (let exitTime: number | undefined;;) {
    const isBusy = gate.serve();
    if (recorder.isKilling) return "done";
    if (isBusy && !slicer.isDue) continue;
    keeper.listen(0);
    if (keeper.isDone && !gate.pids?.length) return "done";
    if (keeper.ending && !quietSeconds) return "done";
    if (shouldPause?.()) return "paused";
    const now = performance.now();
    if (keeper.ending && isQuiet(now - Math.max(exitTime ??= now, recorder.lastCallTime))) return "done";
    if (now > deadline && (!keeper.ending || recorder.lastCallTime > deadline)) return "late";
    if (slicer.isDue) {
      onProgress?.(recorder.callCount);
      await slicer.pause();
    } else if (setting.isConcurrent || isTracingSeveral()) {
      // The quickest way to give the other runs a turn of the event loop.
      await untilReadable(keeper.control, 0);
    }
  }
}

/** A process that is still at work, or that a busy machine holds up, gets up to ten times as long to make its call. */
function quietTest(gate: Gate, quiet: number): (sinceLastCall: number) => boolean {
  let lastSeenAtWork = -Infinity;
  return (sinceLastCall) => {
    if (sinceLastCall < quiet * 0.75) return false;
    if (gate.tids?.every(isIdle) === false) lastSeenAtWork = performance.now();
    return sinceLastCall > quiet * 10 || (sinceLastCall > quiet && performance.now() - lastSeenAtWork > quiet / 4);
  };
}

/** How long each command takes with nothing in its way. */
export type UsualSeconds = Record<"first" | "second", number>;

/** The second command starts once the first is held, or else has ended. Where it is held too, the first goes on. */
export async function serveBoth(
  first: Started,
  startSecond: () => Started,
  usualSeconds: UsualSeconds,
  scheduler: CallScheduler,
  serving: Serving,
): Promise<End> {
  if (await serveUntilDone(first, serving, () => scheduler.isHolding) === "late") return "late";
  const second = startSecond();
  if (scheduler.isHolding) {
    const isBlocked = blockedTest(second.gate, usualSeconds.second);
    await serveUntilDone(second, serving, () => scheduler.holds(second.gate) || isBlocked());
    if (scheduler.holds(second.gate)) await serveUntilDone(first, serving, blockedTest(first.gate, usualSeconds.first));
    scheduler.release();
    if (await serveUntilDone(first, serving) === "late") return "late";
  }
  for (;; scheduler.release()) {
    // It can still be held where the first died in its own hold.
    const end = await serveUntilDone(second, serving, () => scheduler.isHolding);
    if (end !== "paused") return end;
  }
}

/** A program that sleeps may just be slow. So only one that waits for a lock is let off before its usual time is up. */
function blockedTest(gate: Gate, usualSeconds: number): () => boolean {
  const SLEEPING_LOOKS = 3, started = performance.now();
  let sleepingLooks = 0;
  return () => {
    const seconds = (performance.now() - started) / 1000;
    sleepingLooks = gate.tids!.every(isIdle) ? sleepingLooks + 1 : 0;
    if (sleepingLooks < SLEEPING_LOOKS) return seconds > 2 + 10 * usualSeconds;
    return seconds > 0.2 + 2 * usualSeconds || waitsForLock(gate.pids!);
  };
}

/** /proc/locks marks each waiter with an arrow. */
function waitsForLock(pids: number[]): boolean {
  const waiters = (tolerating(() => readAll("/proc/locks")) ?? "").matchAll(/-> \w+ +\w+ +\w+ (\d+)/g);
  return Array.from(waiters).some(([, pid]) => pids.includes(+pid));
}
