// The checks and edits in one call of a shell tool, and what its exit status and output prove of each.
import { getOrMake } from "../../support/maps.ts";
import type { Fields } from "../adapters/fields.ts";
import type { Check } from "../model/analysis.ts";
import { isAbsolute } from "./shell/paths.ts";
import { type Echo, echoesIn, markShownBy } from "./checks/echoes.ts";
import { type CheckRun, outcomeInOutput, printedIn } from "./checks/output.ts";
import { checksIn, type OwnCheck } from "./checks/recognise.ts";
import { filesEditedBy, isTee, type Place } from "./shell/edits.ts";
import { scriptOf } from "./shell/script.ts";
import { runsWhileStashed } from "./shell/stash.ts";
import type { Command, Script } from "./shell/steps.ts";
import { FAILED, NOT_RUN, PASSED, type Trace, tracesOf, UNSEEN } from "./shell/traces.ts";

export interface ShellCheck extends Pick<Check, "basis" | "kind" | "name" | "form" | "evidence"> {
  /** Its command's place in the script. */
  index: number;
  directory?: string;
  state: "success" | "failure" | "unknown";
  /** Whether something in the call failed, and it may have been this. */
  isSuspect: boolean;
  /** Whether it ran on the code without the edits. */
  isStashed: boolean;
}

export interface ShellOutcome {
  /** Without those that cannot have run. */
  checks: ShellCheck[];
  /** Its last editing command that may have succeeded, and how many paths were named up to there. */
  edit?: { index: number; pathCount: number };
  namesEdits: boolean;
}

/** An agent runs the same few commands again and again. */
const MOST_RECENT = 64;

export class ShellCalls {
  #recent = new Map<string, ShellCall | "unclassified" | false>();

  constructor(readonly own: OwnCheck[]) {}

  /** Undefined where it neither checks nor edits, and "unclassified" where it cannot be read. */
  read(fields: Fields, place: Place): ShellCall | "unclassified" | undefined {
    const source = fields.command ?? fields.cmd;
    if (source === undefined) return undefined;
    if ((fields.cmd ?? source) !== source || !(typeof source === "string" || isWords(source))) return "unclassified";
    const key = `${place.project}\0${place.directory}\0${
      typeof source === "string" ? source : `\0${source.join("\0")}`
    }`;
    // Replaced, since the tables that a map outgrows keep what was deleted from it alive until a full collection.
    if (this.#recent.size >= MOST_RECENT) this.#recent = new Map();
    return getOrMake(this.#recent, key, () => {
      const script = scriptOf(source), call = script && new ShellCall(script, this.own, place);
      return !call ? "unclassified" : (call.unproven.checks.length > 0 || call.unproven.namesEdits) && call;
    }) || undefined;
  }
}

function isWords(command: unknown): command is string[] {
  return Array.isArray(command) && command.length > 0 && command.every((word) => typeof word === "string");
}

export class ShellCall {
  /** What is known without an exit status. */
  readonly unproven: ShellOutcome;
  readonly #commands: Command[];
  readonly #checks: CheckRun[];
  readonly #edits = new Map<Command, string[]>();
  readonly #echoes: Echo[];
  readonly #places = new Map<Command, number>();
  readonly #traces: Trace[];

  constructor({ root, commands }: Script, own: OwnCheck[], place: Place) {
    this.#commands = commands;
    this.#checks = commands.flatMap((command) => checksIn(command, own).map((check) => ({ ...check, command })));
    const checking = new Set(this.#checks.map(({ command }) => command));
    for (const command of commands) {
      const followsCheck = checking.has(command.pipelineHead!) && command.pipelineHead!.output.filters.length > 0;
      const paths = isTee(command) && followsCheck ? [] : filesEditedBy(command, checking.has(command), place);
      const keepsOutput = paths.length &&
        this.#checks.some(({ command: { output } }) => command.writes.includes(output.file!));
      if (paths.length && !keepsOutput) this.#edits.set(command, paths);
    }
    this.#echoes = checking.size ? echoesIn(commands) : [];
    for (const command of new Set([...checking, ...this.#echoes.map(({ subject }) => subject)])) {
      this.#places.set(command, this.#places.size);
    }
    const printed = new Map(
      this.#echoes.flatMap(({ command, variable }) => variable ? [[command, variable] as const] : []),
    );
    const watch = { places: this.#places, printed, edits: new Set(this.#edits.keys()) };
    this.#traces = (checking.size || this.#edits.size) && tracesOf(root, watch) || [];
    this.unproven = this.#outcome(this.#checks.map((check) => this.#described(check)), []);
  }

  judge(isSuccess: boolean, text: string): ShellOutcome {
    const byStatus = this.#traces.filter((trace) => trace.isSuccess === isSuccess);
    const isOpen = (check: CheckRun, traces: Trace[]): boolean => !this.#proven(check, traces);
    const said = new Map<CheckRun, ReturnType<typeof outcomeInOutput>>();
    let traces = byStatus;
    if (this.#checks.some((check) => isOpen(check, byStatus))) {
      const printed = printedIn(text);
      for (const echo of this.#echoes) traces = this.#narrowed(traces, echo.subject, markShownBy(echo, printed.lines));
      const open = this.#checks.filter((check) => isOpen(check, traces));
      for (const check of open) {
        const hasRunThrough = isSuccess && traces.length > 0 && !this.#marks(check, traces).has(NOT_RUN);
        said.set(check, outcomeInOutput(check, this.#checks, this.#commands, printed, hasRunThrough));
      }
      // Failures first: where the two disagree, the pass gives way.
      for (const [outcome, mark] of [["failure", FAILED], ["success", PASSED]]) {
        for (const check of open) {
          if (said.get(check) === outcome && !this.#sharesCommand(check)) {
            traces = this.#narrowed(traces, check.command, mark);
          }
        }
      }
    }
    const checks = this.#checks.flatMap((check): ShellCheck[] => {
      const marks = this.#marks(check, traces), ofOutput = said.get(check);
      if (marks.size === 1 && marks.has(NOT_RUN)) return [];
      const ofStatus = this.#proven(check, byStatus);
      const state = ofStatus ?? this.#proven(check, traces) ?? (ofOutput === "suspect" ? undefined : ofOutput);
      // A shell that was killed fails too, so a failure by itself proves no pass, even of `! check`.
      if (!state || (ofStatus === "success" && !isSuccess)) {
        return [{ ...this.#described(check), isSuspect: !isSuccess || ofOutput === "suspect" }];
      }
      return [{ ...this.#described(check), state, evidence: ofStatus ? "exit-status" : "output" }];
    });
    return this.#outcome(checks, traces);
  }

  #marks({ command }: CheckRun, traces: Trace[]): Set<string> {
    const place = this.#places.get(command)!;
    return new Set(traces.map(({ marks }) => marks[place]));
  }

  #proven(check: CheckRun, traces: Trace[]): "success" | "failure" | undefined {
    const [mark, other] = this.#marks(check, traces);
    if (other) return undefined;
    if (mark === PASSED) return check.isLenient ? undefined : "success";
    return mark === FAILED && !this.#sharesCommand(check) ? "failure" : undefined;
  }

  /** A failure of `make lint test` may be of either. */
  #sharesCommand({ command, kind }: CheckRun): boolean {
    return this.#checks.some((other) => other.command === command && other.kind !== kind);
  }

  /** Output that fits no trace is not believed. */
  #narrowed(traces: Trace[], command: Command, mark: string | undefined): Trace[] {
    const place = this.#places.get(command)!;
    const fitting = mark ? traces.filter(({ marks }) => marks[place] === mark || marks[place] === UNSEEN) : [];
    return fitting.length ? fitting : traces;
  }

  #described({ basis, kind, name, command }: CheckRun): ShellCheck {
    const others = this.#commands.filter((other) =>
      other !== command && !/^(.*\/)?(ba|z|da|k)?sh$/.test(other.words[0])
    );
    const isPrefixed = others.length === 1 && others[0].words[0] === "cd" && others[0].index < command.index;
    const form = !others.length ? "direct" : isPrefixed ? "directory-prefix" : "compound-fragment";
    const directory = isAbsolute(command.directory) ? command.directory : undefined;
    const isStashed = runsWhileStashed(command, this.#commands);
    return { basis, kind, name, form, index: command.index, directory, state: "unknown", isSuspect: false, isStashed };
  }

  /** With no trace to go by, every edit may have happened. */
  #outcome(checks: ShellCheck[], traces: Trace[]): ShellOutcome {
    const last = traces.length ? Math.max(...traces.map(({ lastEdit }) => lastEdit)) : Infinity;
    const made = [...this.#edits].filter(([{ index }]) => index <= last);
    const edit = made.length
      ? { index: made.at(-1)![0].index, pathCount: new Set(made.flatMap(([, paths]) => paths)).size }
      : undefined;
    return { checks, edit, namesEdits: this.#edits.size > 0 };
  }
}
