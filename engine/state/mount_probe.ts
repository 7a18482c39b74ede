// Finds out whether a command here can have a copy mounted for it, and be watched in it.
import { fromText } from "../../ffi/bytes.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { GateDenied, Keeper, MountDenied } from "../process/keeper.ts";

let hasMounted = false;

/** The kernel takes milliseconds to make a namespace and to take it down, so both go on beside other work. */
export class MountProbe {
  readonly #keeperPath: string;
  readonly #directory: string;
  #keeper?: Keeper;

  /** `directory` is any that exists. */
  constructor(keeperPath: string, directory: string) {
    this.#keeperPath = keeperPath;
    this.#directory = directory;
  }

  start(): void {
    if (IS_MACOS || hasMounted) return;
    this.#keeper ??= new Keeper(this.#keeperPath, {
      role: "probe",
      // With no request to read, the keeper is a program that exits at once.
      argv: [this.#keeperPath],
      environment: [],
      mount: { copy: fromText(this.#directory), place: fromText(this.#directory) },
      answer: () => undefined,
      isAwaitedLater: true,
    });
  }

  /** Why there can be no such mount, as a clause. */
  obstacle(): string | undefined {
    if (IS_MACOS) return "macOS has no private mounts";
    try {
      this.start();
      this.#keeper?.awaitStart();
      this.#keeper?.hangUp();
      hasMounted = true;
    } catch (error) {
      this.close();
      if (error instanceof MountDenied) return `private mount namespaces are denied here (${error.message})`;
      if (error instanceof GateDenied) return `commands cannot be watched here (${error.message})`;
      throw error;
    }
  }

  close(): void {
    this.#keeper?.close();
    this.#keeper = undefined;
  }
}
