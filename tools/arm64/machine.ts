// Boots the guest, with no network and no disk, and listens to its serial console.
import { type Message, MESSAGE_PREFIX } from "./protocol.ts";

interface Machine {
  kernel: string;
  initramfs: string;
  /** The guest is killed after this long. */
  seconds: number;
}

export interface Ending {
  /** Why the guest stopped, for where it had not finished. */
  cause: string;
  seconds: number;
  /** What it printed besides messages. */
  console: string[];
}

/** Pointer authentication is on, with qemu's own cheap algorithm. SVE would only slow the emulation. */
const HARDWARE = "-machine virt -cpu max,pauth-impdef=on,sve=off,sme=off -smp 2 -m 3G -nic none".split(" ");
const CONSOLE = "-nodefaults -display none -serial stdio -no-reboot".split(" ");

export async function boot({ kernel, initramfs, seconds }: Machine, hear: (message: Message) => void): Promise<Ending> {
  // With -no-reboot, panic=-1 ends qemu when the kernel panics.
  const system = ["-kernel", kernel, "-initrd", initramfs, "-append", "console=ttyAMA0 loglevel=1 panic=-1"];
  const args = [...HARDWARE, ...CONSOLE, ...system], start = performance.now(), printed: string[] = [];
  const qemu = new Deno.Command("qemu-system-aarch64", { args, stdin: "null", stdout: "piped" }).spawn();
  let cause: string | undefined;
  const stop = (why: string): void => {
    cause ??= why;
    qemu.kill("SIGKILL");
  };
  const timer = setTimeout(() => stop(`timed out after ${seconds} s`), seconds * 1000);
  const interrupt = (): void => stop("was interrupted"), signals = ["SIGINT", "SIGTERM"] as const;
  for (const signal of signals) Deno.addSignalListener(signal, interrupt);
  try {
    for await (const line of linesOf(qemu.stdout)) {
      const message = messageIn(line);
      if (message) hear(message);
      else printed.push(line);
    }
  } finally {
    clearTimeout(timer);
    for (const signal of signals) Deno.removeSignalListener(signal, interrupt);
  }
  const { code } = await qemu.status;
  cause ??= `stopped early, and qemu exited with ${code}`;
  return { cause, seconds: (performance.now() - start) / 1000, console: printed };
}

/** A line that the kernel broke into is no message, and so its check fails for want of a result. */
function messageIn(line: string): Message | undefined {
  try {
    return line.startsWith(MESSAGE_PREFIX) ? JSON.parse(line.slice(MESSAGE_PREFIX.length)) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

async function* linesOf(stream: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<string> {
  let rest = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split(/\r*\n/);
    rest = lines.pop()!;
    yield* lines;
  }
  if (rest) yield rest;
}
