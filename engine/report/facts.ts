import type { Bytes } from "../../ffi/bytes.ts";
import type { Define } from "../define/define.ts";
import type { Rulebook } from "../judge/rules/rulebook.ts";
import type { Window } from "../judge/rules/windows.ts";
import type { Options } from "../define/options.ts";
import { PERSISTENCE_MODELS, type PersistenceModel } from "../define/persistence_models.ts";
import type { Observe, Recording } from "../journal/journal.ts";
import type { Isolation } from "../state/state_directory.ts";

/** What a run has established so far. A report is made from it at whatever point the run ends. */
export class Facts {
  readonly strategy: NonNullable<Options["strategy"]>;
  readonly model?: PersistenceModel;
  /** Known only for a PASS under ext4. */
  leansOnRenameRule?: boolean;
  observe: Observe;
  define?: Define;
  /** `cause` is why there is no private copy. */
  isolation?: { isolation: Isolation; cause?: string };
  /** Absolute paths outside the state, known once everything is back. */
  outside?: { restored: Bytes[]; made: Bytes[] };
  recording?: Recording;
  isReconciled = false;
  rulebook?: Rulebook;
  /** Every path that the run changed at some point. */
  touched: ReadonlySet<Bytes> = new Set();
  /** Under the rerun strategy, the paths whose new state differs between runs. */
  unstable: ReadonlySet<Bytes> = new Set();
  isCheckProved = false;
  checks = 0;
  explored = 0;
  distinctWorlds = 0;
  violations = 0;
  windows: Window[] = [];
  readonly #warnings = new Map<string, string>();
  readonly #onWarning: Options["onWarning"];

  constructor({ strategy, observe, onWarning, powerLoss }: Options = {}) {
    this.#onWarning = onWarning;
    this.model = PERSISTENCE_MODELS.find((model) => model === powerLoss);
    this.strategy = strategy === "rerun" ? strategy : "journal";
    this.observe = observe === "supervised" || observe === "wrappers" ? observe : "syscalls";
  }

  get warnings(): string[] {
    return [...this.#warnings.values()];
  }

  /** Only the first warning on a topic is kept. */
  warn(warning: string, topic = warning): void {
    if (this.#warnings.has(topic)) return;
    this.#warnings.set(topic, warning);
    this.#onWarning?.(warning);
  }
}
