// One transcript's calls and results, paired by id and order, with only what the rules need of each.
import type { CallState, Outcome } from "../model/analysis.ts";
import type { CallEntry, Entry, Reference, ResultEntry } from "../model/entry.ts";
import { type Fields, fieldsOf, isFields } from "../adapters/fields.ts";
import { CONFLICTING, directoryIn, pathIn } from "./arguments.ts";
import { isScratch, type Place } from "./shell/edits.ts";
import { isAbsolute, resolve } from "./shell/paths.ts";
import type { ShellCall, ShellCalls, ShellOutcome } from "./shell_call.ts";
import { type Hash, Signer } from "./signature.ts";

export interface Call extends Reference {
  tool: string;
  turn: number;
  /** Its id is missing or reused, so its results are only those that may be its own. */
  isAmbiguous: boolean;
  lastResult?: Result;
  resultCount: number;
  signature?: number;
  /** Equal for calls that differ at most in their intent. */
  request?: number;
  /** For a modification tool, equal for calls in one turn that name one file in the same way. */
  file?: number;
  /** An absolute one from the arguments, or CONFLICTING. */
  directory?: string;
  /** For a call that may modify files: how many it names. An OMP edit names them in its result. */
  paths?: number | "in the result";
  shell?: ShellOutcome | "unclassified";
  overlapsEdit?: boolean;
  poll?: { processId?: number; hasInput: boolean };
}

export interface Result extends Pick<Outcome, "line" | "messageIndex" | "state" | "exitCode"> {
  /** The latest earlier call with its id. */
  caller?: Call;
  failure?: Pick<Outcome, "id" | "markers" | "time"> & { tool?: string; turn: number };
  processId?: number;
  changedPaths?: number;
}

/** A shell call that has not ended, with what it has printed so far. */
interface Unfinished {
  call: Call;
  shell: ShellCall;
  output: string;
}

/** The end of a long job's output is enough for its summary. */
const MOST_OUTPUT = 2 ** 20;
const MODIFICATION_TOOLS = new Set(["edit", "Edit", "write", "Write", "MultiEdit"]);

/** Its last result, where it is sure to be its own. */
export function resultOf(call: Call): Result | undefined {
  return call.isAmbiguous ? undefined : call.lastResult;
}

export function stateOf(call: Call): CallState {
  return call.isAmbiguous ? "unknown" : call.lastResult?.state ?? "no-result";
}

export function callOf({ caller }: Result): Call | undefined {
  return caller?.isAmbiguous ? undefined : caller;
}

export function isTool({ tool }: { tool: string }, name: string): boolean {
  return tool === name || tool === `functions.${name}`;
}

export class CallTable {
  readonly calls: Call[] = [];
  readonly results: Result[] = [];
  readonly #byId = new Map<string | undefined, Call>();
  readonly #signer: Signer;
  readonly #shellCalls: ShellCalls;
  /** By its call, and once it is a background job by its process id. */
  #unfinished = new Map<Call | number | undefined, Unfinished>();
  #project: string | undefined;
  #turn = 0;

  constructor(readonly transcript: number, hash: Hash, shellCalls: ShellCalls) {
    this.#shellCalls = shellCalls;
    this.#signer = new Signer(hash);
  }

  add(entry: Entry): void {
    if (entry.kind === "call") this.#addCall(entry);
    else if (entry.kind === "result") this.#addResult(entry);
    else if (entry.role === "user") this.#turn++;
  }

  #addCall(entry: CallEntry): void {
    const { line, messageIndex, tool, args } = entry, id = entry.id || undefined, namesake = this.#byId.get(id);
    const fields = fieldsOf(args), directory = directoryIn(fields), signed = this.#signer.sign(tool, args);
    const path = MODIFICATION_TOOLS.has(tool) ? pathIn(fields) : undefined;
    const isPlaced = directory !== undefined && isAbsolute(directory);
    const isLocated = path !== undefined && directory !== CONFLICTING && (isPlaced || isAbsolute(path));
    this.#project ??= entry.directory;
    const start = directory === undefined || directory === CONFLICTING
      ? entry.directory
      : resolve(entry.directory ?? ".", directory);
    const place = { directory: start, project: this.#project };
    const shell = isForeign(tool) ? undefined : this.#shellCalls.read(fields, place);
    const call: Call = {
      line,
      messageIndex,
      tool,
      turn: this.#turn,
      isAmbiguous: id === undefined || namesake !== undefined,
      lastResult: undefined,
      resultCount: 0,
      signature: signed?.signature,
      request: signed?.request,
      file: isLocated ? this.#signer.sign("", [this.#turn, directory, path])!.signature : undefined,
      directory: isPlaced || directory === CONFLICTING ? directory : undefined,
      paths: path === undefined ? pathsIn(entry, fields, place) : countOf([path], place),
      shell: typeof shell === "object" ? shell.unproven : shell,
      overlapsEdit: entry.overlapsEdit,
      poll: isTool(entry, "write_stdin") ? pollIn(fields) : undefined,
    };
    if (typeof shell === "object") this.#unfinished.set(call, { call, shell, output: "" });
    if (namesake) namesake.isAmbiguous = true;
    this.#byId.set(id, call);
    this.calls.push(call);
  }

  #addResult(entry: ResultEntry): void {
    const { line, messageIndex, state, exitCode, processId, changedPaths } = entry;
    const caller = this.#byId.get(entry.id || undefined);
    // Most results are successes, and keeping less of each spares the garbage collector.
    const failure = state === "failure"
      ? { id: entry.id, tool: entry.tool, markers: entry.markers, time: entry.time, turn: this.#turn }
      : undefined;
    const result = { line, messageIndex, state, exitCode, processId, changedPaths, caller, failure };
    if (caller) {
      caller.lastResult = result;
      caller.resultCount++;
      this.#judgeShell(caller, entry);
    }
    this.results.push(result);
  }

  /** Output is judged as it arrives, so that none is kept. */
  #judgeShell(caller: Call, { state, exitCode, processId, text, outputStart }: ResultEntry): void {
    const key = caller.poll ? caller.poll.processId : caller, unfinished = this.#unfinished.get(key);
    if (!unfinished) {
      // A second result overrules the first, whose script is gone.
      if (typeof caller.shell === "object" && state !== "success") caller.shell = unproven(caller.shell);
      return;
    }
    const { call, shell } = unfinished, output = unfinished.output + text.slice(outputStart);
    this.#unfinished.delete(key);
    if (state === "success" || state === "failure") call.shell = shell.judge(state === "success" && !exitCode, output);
    else this.#unfinished.set(processId ?? key, { call, shell, output: output.slice(-MOST_OUTPUT) });
    // A map that is kept would hold on to what was deleted from it until a full collection.
    if (!this.#unfinished.size) this.#unfinished = new Map();
  }
}

function unproven(outcome: ShellOutcome): ShellOutcome {
  const checks = outcome.checks.map((check) => ({
    ...check,
    state: "unknown" as const,
    evidence: undefined,
    isSuspect: true,
  }));
  return { ...outcome, checks };
}

/** An MCP server's tool may do anything with a `command`, and its success need not be that command's. */
function isForeign(tool: string): boolean {
  return tool.startsWith("mcp_");
}

/** For a call with no plain path. Undefined where it is no modification at all. */
function pathsIn(entry: CallEntry, fields: Fields, place: Place): Call["paths"] {
  if (isTool(entry, "apply_patch")) {
    if (isFields(fields.changes)) return countOf(Object.keys(fields.changes), place);
    const patch = isFields(entry.args) ? fields.input ?? fields.patch : entry.args;
    const headers = typeof patch === "string" && patch.match(/^\*\*\* (?:Add|Update|Delete) File: *\S.*/gm) || [];
    return countOf(headers.map((header) => header.slice(header.indexOf(":") + 1).replace(/^ +/, "").trimEnd()), place);
  }
  // It edits too, in a way that the rules do not read, so it counts as unclassified.
  if (entry.tool === "NotebookEdit") return 0;
  if (!MODIFICATION_TOOLS.has(entry.tool)) return undefined;
  const keys = Object.keys(fields).filter((key) => key !== "i");
  return entry.tool === "edit" && keys.join() === "input" ? "in the result" : 0;
}

/** Undefined where all are scratch files, which no check could cover. */
function countOf(paths: string[], place: Place): number | undefined {
  return paths.length && (new Set(paths.filter((path) => !isScratch(path, place))).size || undefined);
}

function pollIn({ session_id: id, chars }: Fields): Call["poll"] {
  return { processId: typeof id === "number" ? id : undefined, hasInput: typeof chars === "string" && chars !== "" };
}
