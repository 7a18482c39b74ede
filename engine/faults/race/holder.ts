// Holds one command of a race before a call, and in a run with turns, the other one too.
import type { Bytes } from "../../../ffi/bytes.ts";
import { serverOf } from "../../process/supervisor.ts";
import type { Answer, Returned, StoppedCall } from "../../record/injector.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Aim, Striker, type Way } from "../injected/striker.ts";

export class Holder extends Striker {
  /**
   * The other command's first change to a file that the held one is in the middle of. By then it may have read the
   * unfinished file, and the held command's last writes would cover up what it makes of that.
   */
  collision?: StoppedCall;
  readonly #hasServer: boolean;
  /** Before the hold. */
  readonly #changed = new Set<Bytes>();
  #unfinished: Bytes[] = [];

  constructor(workspace: Workspace, aim?: Aim) {
    super(workspace, aim);
    this.#hasServer = workspace.define.server !== undefined;
  }

  /** While a server starts or stops, it has no client that another could race with. */
  protected waysAt(): Way[] {
    return !this.#hasServer || serverOf(this.command.pid)?.hasClient ? ["whole"] : [];
  }

  protected answer(): Answer {
    this.#unfinished = changedBy(this.strike!.call).filter((path) => this.#changed.has(path));
    return "hold";
  }

  protected override answerLater(call: StoppedCall): Answer {
    // The held command has been let go, since the other is over or blocked.
    if (call.role === this.strike!.call.role) this.#unfinished = [];
    if (this.collision || !changedBy(call).some((path) => this.#unfinished.includes(path))) return undefined;
    this.collision = call;
    return this.aim!.way === "in turns" ? "hold" : undefined;
  }

  protected override onReturn(call: StoppedCall, { result }: Returned): void {
    if (this.aim && !this.strike && result >= 0) { for (const path of changedBy(call)) this.#changed.add(path); }
  }
}

/** An open that neither makes nor empties its file may still be followed by a read of it. */
function changedBy({ op, path, to, creates, truncates }: StoppedCall): Bytes[] {
  if (op === "rename") return [path, to!];
  return creates || truncates || op === "write" || op === "truncate" || op === "unlink" ? [to ?? path] : [];
}
