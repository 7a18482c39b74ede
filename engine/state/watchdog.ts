// A small process that outlives Sideeye only if that is killed, and then starts a Sideeye that restores.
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
  const script = isSource ? new URL("../../cli/main.ts", import.meta.url) : new URL(import.meta.url);
  return [deno, "run", "-A", "--no-config", scriptOf(script)];
}

export class Watchdog {
  readonly #keeper?: Keeper;

  constructor(keeperPath: string, lasting: string, state: string) {
    const command = ownCommand();
    this.#keeper = command && new Keeper(keeperPath, {
      role: "watchdog",
      argv: [...command, WATCHDOG_WORD, lasting, state],
      environment: ownEnvironment(),
      cwd: "/",
      isWatchdog: true,
    });
  }

  /** It waits for every process that holds this open, so that no command still runs when it restores. */
  get descriptor(): number | undefined {
    return this.#keeper?.control;
  }

  dismiss(): void {
    this.#keeper?.dismiss();
  }
}
