// The checks and edits in one call of a shell tool, and what its exit status and output prove of each.
import { getOrMake } from "../../support/maps.ts";
import type { Fields } from "../adapters/fields.ts";
import type { Check } from "../model/analysis.ts";
import { isAbsolute } from "./shell/paths.ts";
import { type Echo, echoesIn, markShownBy } from "./checks/echoes.ts";
import { type CheckRun, outcomeInOutput, printedIn, type Said } from "./checks/output.ts";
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

interface Edit {
  command: Command;
  paths: string[];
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
      const script = scriptOf(source);
      if (!script) return "unclassified";
      const checks = checkRunsIn(script, this.own), edits = editsIn(script, checks, place);
      return (checks.length > 0 || edits.length > 0) && new ShellCall(script, checks, edits);
    }) || undefined;
  }
}

function isWords(command: unknown): command is string[] {
  return Array.isArray(command) && command.length > 0 && command.every((word) => typeof word === "string");
}

function checkRunsIn({ commands }: Script, own: OwnCheck[]): CheckRun[] {
  const runs: CheckRun[] = [];
  for (const command of commands) {
    for (const { basis, kind, name, isLenient } of checksIn(command, own)) {
      runs.push({ basis, kind, name, isLenient, command });
    }
  }
  return runs;
}

function editsIn({ commands }: Script, checks: CheckRun[], place: Place): Edit[] {
  const edits: Edit[] = [], isCheck = (command?: Command): boolean => checks.some((check) => check.command === command);
  for (const command of commands) {
    const { pipelineHead: head, writes } = command;
    if (isTee(command) && isCheck(head) && head!.output.filters.length) continue;
    const paths = filesEditedBy(command, isCheck(command), place);
    const keepsOutput = writes.length > 0 && checks.some((check) => writes.includes(check.command.output.file!));
    if (paths.length && !keepsOutput) edits.push({ command, paths });
  }
  return edits;
}

export class ShellCall {
  /** What is known without an exit status. */
  readonly unproven: ShellOutcome;
  readonly #commands: Command[];
  readonly #checks: CheckRun[];
  readonly #edits: Edit[];
  readonly #echoes: Echo[];
  readonly #places = new Map<Command, number>();
  readonly #traces: Trace[];
  /** Outcomes that owe nothing to the output, and so hold for every run that ends in the same way. */
  readonly #settled: { success?: ShellOutcome; failure?: ShellOutcome } = {};

  constructor({ root, commands }: Script, checks: CheckRun[], edits: Edit[]) {
    this.#commands = commands;
    this.#checks = checks;
    this.#edits = edits;
    this.#echoes = checks.length ? echoesIn(commands) : [];
    const places = this.#places, printed = new Map<Command, string>();
    for (const { command } of checks) getOrMake(places, command, () => places.size);
    for (const { command, variable, subject } of this.#echoes) {
      getOrMake(places, subject, () => places.size);
      if (variable) printed.set(command, variable);
    }
    this.#traces = tracesOf(root, { places, printed, edits: edits.map(({ command }) => command) }) ?? [];
    this.unproven = this.#outcome(checks.map((check) => this.#described(check)), []);
  }

  judge(isSuccess: boolean, text: string): ShellOutcome {
    const status = isSuccess ? "success" : "failure", settled = this.#settled[status];
    if (settled) return settled;
    const byStatus = this.#traces.filter((trace) => trace.isSuccess === isSuccess);
    if (this.#checks.every((check) => this.#proven(check, byStatus))) {
      return this.#settled[status] = this.#concluded(isSuccess, byStatus, byStatus);
    }
    const printed = printedIn(text), said = new Map<CheckRun, Said>();
    let traces = byStatus;
    for (const echo of this.#echoes) traces = this.#narrowed(traces, echo.subject, markShownBy(echo, printed.lines));
    const open = this.#checks.filter((check) => !this.#proven(check, traces));
    for (const check of open) {
      const place = this.#places.get(check.command)!;
      const hasRunThrough = isSuccess && traces.length > 0 && traces.every(({ marks }) => marks[place] !== NOT_RUN);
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
    return this.#concluded(isSuccess, byStatus, traces, said);
  }

  /** `byStatus` are the traces that fit the exit status, and `traces` those of them that fit the output too. */
  #concluded(isSuccess: boolean, byStatus: Trace[], traces: Trace[], said?: Map<CheckRun, Said>): ShellOutcome {
    const checks = this.#checks.map((check, at): ShellCheck | undefined => {
      if (this.#soleMark(check, traces) === NOT_RUN) return undefined;
      const described = this.unproven.checks[at], ofStatus = this.#proven(check, byStatus), ofOutput = said?.get(check);
      const state = ofStatus ?? this.#proven(check, traces) ?? (ofOutput === "suspect" ? undefined : ofOutput);
      // A shell that was killed fails too, so a failure by itself proves no pass, even of `! check`.
      if (!state || (ofStatus === "success" && !isSuccess)) {
        return { ...described, isSuspect: !isSuccess || ofOutput === "suspect" };
      }
      return { ...described, state, evidence: ofStatus ? "exit-status" : "output" };
    });
    // Copied, since `filter` leaves room for 17 items, and every outcome is kept.
    return this.#outcome(checks.filter((check) => check !== undefined).slice(), traces);
  }

  /** Undefined where the traces disagree. */
  #soleMark({ command }: CheckRun, traces: Trace[]): string | undefined {
    const place = this.#places.get(command)!, mark = traces[0]?.marks[place];
    return traces.every(({ marks }) => marks[place] === mark) ? mark : undefined;
  }

  #proven(check: CheckRun, traces: Trace[]): "success" | "failure" | undefined {
    const mark = this.#soleMark(check, traces);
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
    return {
      basis,
      kind,
      name,
      form: !others.length ? "direct" : isPrefixed ? "directory-prefix" : "compound-fragment",
      index: command.index,
      directory: isAbsolute(command.directory) ? command.directory : undefined,
      state: "unknown",
      evidence: undefined,
      isSuspect: false,
      isStashed: runsWhileStashed(command, this.#commands),
    };
  }

  /** With no trace to go by, every edit may have happened. */
  #outcome(checks: ShellCheck[], traces: Trace[]): ShellOutcome {
    const made = this.#edits.filter(({ command }) =>
      !traces.length || traces.some(({ lastEdit }) => command.index <= lastEdit)
    );
    const edit = made.length
      ? { index: made.at(-1)!.command.index, pathCount: new Set(made.flatMap(({ paths }) => paths)).size }
      : undefined;
    return { checks, edit, namesEdits: this.#edits.length > 0 };
  }
}
