// A signal arrives as a call returns. Where nothing handles it, it leaves what a kill there does, and takes no run.
import { sendSignal, Signal } from "../../../ffi/process.ts";
import { pointAfter } from "../../journal/journal.ts";
import { serverOf } from "../../process/supervisor.ts";
import type { Returned, StoppedCall } from "../../record/injector.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { InjectedModel } from "../injected/injected_model.ts";
import { judgeLoneRuns } from "../injected/lone_run.ts";
import { type Aim, type Strike, Striker, type Target, type Way } from "../injected/striker.ts";
import { KILL } from "../kill/kill.ts";
import { dispositionOf } from "./dispositions.ts";
import { addKillWorlds } from "./unhandled.ts";

type SignalName = "SIGINT" | "SIGTERM";

class SignalStriker extends Striker {
  readonly #name: SignalName;
  readonly #hasServer: boolean;

  constructor(name: SignalName, workspace: Workspace, aim?: Aim) {
    super(workspace, aim);
    this.#name = name;
    this.#hasServer = workspace.define.server !== undefined;
  }

  protected waysAt(): Way[] {
    return ["whole"];
  }

  protected answer(strike: Strike): undefined {
    strike.how.signal = this.#name;
  }

  protected override pointOf({ point, home }: StoppedCall): number {
    return home === undefined ? pointAfter(point) : point;
  }

  protected override onReturn(call: StoppedCall, _: Returned, target?: Target): "linger" | void {
    if (!target && call !== this.strike?.call) return;
    // A terminal sends SIGINT to the whole foreground group.
    const signal = Signal[this.#name], toGroup = this.#name === "SIGINT";
    // A server's client outlives it, and may yet acknowledge. So no signal to a server leaves just what a kill does.
    const pid = (this.#hasServer ? serverOf(this.command.pid) : this.command)?.pid ?? 0;
    const disposition = pid ? dispositionOf({ ...this.command, pid }, signal, toGroup) : "unreachable";
    if (target) target.isFatal = disposition === "fatal";
    if (target && disposition === "unreachable") target.ways = [];
    // The id of a process that is gone may be another's by now.
    if (target || disposition === "unreachable") return;
    sendSignal(toGroup ? -pid : pid, signal);
    // Go and Java handle a signal on another thread, which this one must not outrun: a real disk is slower.
    return "linger";
  }
}

function signalModel(fault: "interrupt" | "terminate", name: SignalName): InjectedModel {
  return {
    strikerFor: (workspace, aim) => new SignalStriker(name, workspace, aim),
    async judge(exploration, { targets, homes }, focus) {
      const unhandled = targets.filter(({ isFatal }) => isFatal);
      const kills = unhandled.length ? await KILL.judge(exploration.shared) : undefined;
      if (kills?.cutShort || kills?.baseline) return kills;
      const judgement = await judgeLoneRuns(exploration, {
        ...{ fault, homes, isExitAClaim: false, lacks: "changes the state only after its own process has ended" },
        targets: targets.filter(({ isFatal }) => !isFatal),
        answered: kills &&
          {
            targets: unhandled,
            addTo: (...given) => addKillWorlds(exploration.recording, kills.windows, name, ...given),
          },
        strikerFor: (aim) => new SignalStriker(name, exploration.workspace, aim),
      }, focus);
      return {
        ...judgement,
        excused: kills?.excused,
        // No signal can be aimed between two stores, and one that nothing handles leaves what a kill does.
        reproduce: (finding, missed) => (finding.stores ? kills! : judgement).reproduce(finding, missed),
      };
    },
  };
}

export const INTERRUPT = signalModel("interrupt", "SIGINT");
export const TERMINATE = signalModel("terminate", "SIGTERM");
