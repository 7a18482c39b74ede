import { IS_MACOS } from "../../ffi/system.ts";

const STOP_SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 } as const;
export type StopSignal = keyof typeof STOP_SIGNALS;

export function listenForStop(handle: (signal: StopSignal) => void): void {
  listenFor(Object.keys(STOP_SIGNALS) as StopSignal[], handle);
}

/** As a shell reports a command that the signal ended. */
export function statusAfter(signal: StopSignal): number {
  return 128 + STOP_SIGNALS[signal];
}

/** Handles `signals`. Under nohup, a hang-up stays ignored. */
export function listenFor<Signal extends Deno.Signal>(signals: Signal[], handle: (signal: Signal) => void): void {
  // Deno's first listener takes over SIGHUP too, so to stay ignored it needs a listener that does nothing.
  const isUnderNohup = ignoresHangUps();
  if (isUnderNohup) Deno.addSignalListener("SIGHUP", () => {});
  for (const signal of signals) {
    if (signal !== "SIGHUP" || !isUnderNohup) {
      Deno.addSignalListener(signal, () => handle(signal));
    }
  }
}

function ignoresHangUps(): boolean {
  try {
    // A child inherits what is ignored, so a shell that outlives its own hang-up tells.
    if (IS_MACOS) return new Deno.Command("/bin/sh", { args: ["-c", "kill -HUP $$"] }).outputSync().success;
    return /^SigIgn:\s*\w*[13579bdf]$/m.test(Deno.readTextFileSync("/proc/self/status"));
  } catch {
    return false;
  }
}
