// Codex runs commands and patches from JavaScript in an `exec` call. Only events record how each of them went.
import { orUndefined } from "../../support/fallible.ts";
import type { ResultState } from "../model/entry.ts";
import type { Sink, Verdict } from "./adapter.ts";
import { exited } from "./codex_output.ts";
import { type Fields, fieldsOf, integerOf, nameOf, textOf } from "./fields.ts";
import { timeOf } from "./time.ts";

type Kind = "command" | "patch";

interface Script {
  id?: string;
  line: number;
  source: string;
  /** How many of its calls still have no event. */
  awaited: Record<Kind, number>;
  /** Whether it may leave some of its calls out. */
  hasBranches: boolean;
  hasEvents: boolean;
  hasFailed: boolean;
}

/** The types of `item_completed` items, and of the events that came before those. */
const KINDS = new Map<unknown, Kind>([
  ["CommandExecution", "command"],
  ["exec_command_end", "command"],
  ["FileChange", "patch"],
  ["patch_apply_end", "patch"],
]);
const STATES = new Map<unknown, ResultState>([
  ["completed", "success"],
  ["failed", "failure"],
  ["declined", "cancelled"],
  ["in_progress", "running"],
]);
const QUOTED = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|`[^`\\]*(?:\\.[^`\\]*)*`/gs;
const CALLS: Record<Kind, RegExp> = {
  command: /\b(exec_command|shell_command|tools\.shell)\b/g,
  patch: /\bapply_patch\b/g,
};
/** Records are stamped when they are written, a little after what they tell of. */
const CLOCK_SLACK_MS = 250;
/** A command that outlives its script is looked for in this many scripts before. */
const MOST_OUTLIVED = 32;

export class Scripts {
  /** Those that awaited an event when the next began, and the latest. */
  readonly #scripts: Script[] = [];
  #recordsItems = false;
  #lastPatchTime = -Infinity;

  begin(id: string | undefined, source: string, line: number): void {
    const latest = this.#scripts.at(-1);
    if (latest && !isAwaiting(latest)) this.#scripts.pop();
    // A name in brackets is code, and any other string may quote anything.
    const code = source.replace(/\btools\[["'](\w+)["']\]/g, "tools.$1").replace(QUOTED, '""');
    const awaited = { command: code.match(CALLS.command)?.length ?? 0, patch: code.match(CALLS.patch)?.length ?? 0 };
    const hasBranches = /\b(if|catch|switch)\b|\s\?\s/.test(code);
    this.#scripts.push({ id, line, source, awaited, hasBranches, hasEvents: false, hasFailed: false });
  }

  end(id: string | undefined, state: ResultState): void {
    const script = this.#scripts.slice(-MOST_OUTLIVED).findLast((script) => script.id === id);
    if (script) script.hasFailed = state === "failure";
  }

  /** Returns whether the event is the record of a call. One with the id of a direct call only repeats that. */
  readEvent(record: Fields, isDirect: (id: string | undefined) => boolean, sink: Sink): boolean {
    const payload = fieldsOf(record.payload), isItem = payload.type === "item_completed";
    const item = isItem ? fieldsOf(payload.item) : payload, kind = KINDS.get(item.type);
    const id = nameOf(item.id ?? item.call_id);
    this.#recordsItems ||= isItem && kind !== undefined;
    const isAgents = item.source !== "user_shell" && item.source !== "unified_exec_interaction";
    if (!kind || !isAgents || !this.#scripts.length || isDirect(id)) return false;
    if (kind === "command" && !item.command) return false;
    this.#credit(kind, item);
    sink.time = timeOf(record.timestamp);
    const ended = timeOf(payload.completed_at_ms) || sink.time;
    if (kind === "patch") {
      this.#lastPatchTime = ended ?? this.#lastPatchTime;
      sink.call(id, "apply_patch", { changes: item.changes });
    } else {
      const began = timeOf(payload.started_at_ms) || (ended ?? Infinity) - millisecondsOf(item.duration);
      const args = { cmd: item.command, workdir: pathOf(item.cwd) };
      sink.call(id, "exec_command", args, began + CLOCK_SLACK_MS < this.#lastPatchTime);
    }
    sink.result(id, undefined, textOf(item.aggregated_output ?? [item.stdout, item.stderr]), verdictOf(item));
    return true;
  }

  unrecorded(): number[] {
    // Where events are recorded, a script that threw has none for the calls that it never reached.
    return this.#scripts.filter((script) =>
      isAwaiting(script) && !(script.hasFailed && this.#recordsItems) &&
      !(script.hasBranches && script.hasEvents && this.#recordsItems)
    ).map(({ line }) => line);
  }

  #credit(kind: Kind, { command }: Fields): void {
    const latest = this.#scripts.at(-1)!, text = textOf(Array.isArray(command) ? command.at(-1) : command);
    const names = ({ source, awaited }: Script): boolean =>
      awaited.command > 0 && (source.includes(text) || source.includes(JSON.stringify(text).slice(1, -1)));
    const script = kind === "command" && this.#scripts.slice(-MOST_OUTLIVED).findLast(names) || latest;
    // A patch that is given to the shell is recorded as a patch alone.
    const isInShell = kind === "patch" && script.awaited.patch <= 0 && script.source.includes("apply_patch");
    script.awaited[isInShell ? "command" : kind]--;
    script.hasEvents = true;
  }
}

function isAwaiting({ awaited }: Script): boolean {
  return awaited.command > 0 || awaited.patch > 0;
}

function verdictOf({ status, exit_code, success }: Fields): Verdict {
  const state = STATES.get(status ?? (success === true ? "completed" : success === false ? "failed" : undefined));
  const exitCode = integerOf(exit_code);
  if (exitCode !== undefined && (!state || state === "success" || (state === "failure" && exitCode))) {
    return exited(exitCode, "exit_code");
  }
  return { state: state ?? "unknown", markers: ["status"] };
}

function millisecondsOf(duration: unknown): number {
  const { secs, nanos } = fieldsOf(duration);
  return 1000 * (integerOf(secs) ?? 0) + (integerOf(nanos) ?? 0) / 1e6;
}

function pathOf(cwd: unknown): string | undefined {
  const text = nameOf(cwd);
  if (!text?.startsWith("file:")) return text;
  return orUndefined(() => decodeURIComponent(new URL(text).pathname).replace(/^\/(?=[A-Za-z]:)/, ""));
}
