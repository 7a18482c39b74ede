// A small process that outlives Sideeye only if that is killed, and then starts a Sideeye that restores.
import { tolerating } from "../../ffi/errno.ts";
import { ownEnvironment } from "../../ffi/process.ts";
import { Keeper } from "../process/keeper.ts";
import { scriptOf } from "../support/launcher.ts";
import { baseName } from "../support/paths.ts";
import { WATCHDOG_WORD } from "./watchdog_word.ts";

/** Undefined inside someone else's executable, which has no such command. */
function ownCommand(): string[] | undefined {
  const deno = Deno.execPath(), isCompiled = Deno.build.standalone ?? !/^deno/.test(baseName(deno));
  const isSource = import.meta.url.endsWith(".ts");
  if (isCompiled) return isSource ? undefined : [deno];
  const { url, filename = url } = import.meta;
  return [deno, "run", "-A", "--no-config", isSource ? scriptOf(new URL("../../cli/main.ts", url)) : filename];
}

export class Watchdog {
  #keeper?: Keeper;

  /** It takes a moment to start and to end, so both go on beside other work. */
  start(keeperPath: string, lasting: string, state: string): void {
    const command = ownCommand();
    this.#keeper = command && new Keeper(keeperPath, {
      role: "watchdog",
      argv: [...command, WATCHDOG_WORD, lasting, state],
      environment: ownEnvironment(),
      cwd: "/",
      isWatchdog: true,
      isAwaitedLater: true,
    });
  }

  /** From here on, a signal to Sideeye's whole process group leaves it alive. */
  awaitStart(): void {
    this.#keeper?.awaitStart();
  }

  /** It waits for every process that holds this open, so that no command still runs when it restores. */
  get descriptor(): number | undefined {
    return this.#keeper?.control;
  }

  dismiss(): void {
    tolerating(() => this.#keeper?.release());
  }

  /** Only once it is dismissed, or it would restore. */
  close(): void {
    this.#keeper?.close();
  }
}
