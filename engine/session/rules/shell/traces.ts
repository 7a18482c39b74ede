// Every way in which a script can run. What is true in all that fit the log is what the log proves.
import { groupBy } from "../../../support/maps.ts";
import { type Command, type Step, variableIn } from "./steps.ts";

export const NOT_RUN = "-", PASSED = "p", FAILED = "f", UNSEEN = "?";

export interface Trace {
  /** One character for each watched command: how it ended or, for an `echo`, the status that it printed. */
  marks: string;
  /** The index of the last editing command that may have succeeded, or -1. */
  lastEdit: number;
  isSuccess: boolean;
  hasExited: boolean;
  /** The latest `variable=$?`. */
  saved?: { variable: string; isSuccess: boolean };
}

export interface Watch {
  /** The place of each command's mark. */
  places: Map<Command, number>;
  /** The variable whose status a command prints. */
  printed: Map<Command, string>;
  edits: Command[];
}

interface Search {
  watch: Watch;
  /** How many traces were followed so far, which nested subshells multiply. */
  work: number;
}

const MOST_TRACES = 1024, MOST_WORK = 50_000, FEW_TRACES = 16;

class TooManyTraces extends Error {}

/** Undefined where there are too many to tell apart. */
export function tracesOf(root: Step, watch: Watch): Trace[] | undefined {
  const marks = NOT_RUN.repeat(watch.places.size);
  const start = { marks, lastEdit: -1, isSuccess: true, hasExited: false, saved: undefined };
  try {
    return follow(root, [start], { watch, work: 0 });
  } catch (error) {
    if (error instanceof TooManyTraces) return undefined;
    throw error;
  }
}

function follow(step: Step, traces: Trace[], search: Search): Trace[] {
  const live = traces.filter(({ hasExited }) => !hasExited);
  if (!live.length) return traces;
  const distinct = distinctAmong(traces.filter(({ hasExited }) => hasExited).concat(advance(step, live, search)));
  search.work += distinct.length;
  if (distinct.length > MOST_TRACES || search.work > MOST_WORK) throw new TooManyTraces();
  return distinct;
}

function distinctAmong(traces: Trace[]): Trace[] {
  // A few are quicker to compare than to hash, and most scripts have only a few.
  const byMarks = traces.length > FEW_TRACES ? groupBy(traces, ({ marks }) => marks) : undefined;
  return traces.filter((trace) =>
    (byMarks?.get(trace.marks) ?? traces).find((other) => isSame(trace, other)) === trace
  );
}

function isSame(a: Trace, b: Trace): boolean {
  return a.isSuccess === b.isSuccess && a.marks === b.marks && a.lastEdit === b.lastEdit &&
    a.hasExited === b.hasExited && a.saved?.variable === b.saved?.variable && a.saved?.isSuccess === b.saved?.isSuccess;
}

function advance(step: Step, traces: Trace[], search: Search): Trace[] {
  const changed = (inner: Step, change: (trace: Trace) => Partial<Trace>): Trace[] =>
    follow(inner, traces, search).map((trace) => ({ ...trace, ...change(trace) }));
  const where = (from: Trace[], status: boolean): Trace[] => from.filter(({ isSuccess }) => isSuccess === status);
  switch (step.type) {
    case "command": {
      const after: Trace[] = [];
      for (const trace of traces) {
        for (const status of either(step.status)) after.push(ran(step.command, status, trace, search.watch));
      }
      return after;
    }
    case "opaque": {
      const mayExit = step.commands.some(({ words }) => words[0] === "exit");
      return traces.map((trace) =>
        step.commands.reduce((trace, command) => ran(command, undefined, trace, search.watch), trace)
      )
        .flatMap((trace) => either().map((isSuccess) => ({ ...trace, isSuccess })))
        .flatMap((trace) => mayExit ? [trace, { ...trace, hasExited: true }] : trace);
    }
    case "exit":
      return traces.flatMap((trace) => {
        const status = /^\d+$/.test(step.status) ? Number(step.status) === 0 : statusIn(variableIn(step.status), trace);
        return either(status).map((isSuccess) => ({ ...trace, isSuccess, hasExited: true }));
      });
    case "save":
      return traces.map((trace) => (
        { ...trace, isSuccess: true, saved: { variable: step.variable, isSuccess: trace.isSuccess } }
      ));
    case "list":
      if (!step.steps.length) return traces.map((trace) => ({ ...trace, isSuccess: true }));
      return step.steps.reduce((from, next) => follow(next, from, search), traces);
    case "and":
    case "or": {
      const left = follow(step.left, traces, search), goesOn = step.type === "and";
      return [...where(left, !goesOn), ...follow(step.right, where(left, goesOn), search)];
    }
    case "if": {
      const tested = follow(step.condition, traces, search);
      return [
        ...follow(step.then, where(tested, true), search),
        ...follow(step.otherwise, where(tested, false), search),
      ];
    }
    case "pipeline":
      return step.stages.reduce((from, stage, at) => {
        const spoilt = step.hasPipefail && at > 0 ? where(from, false) : [];
        return [
          ...inSubshell(stage, spoilt.length ? where(from, true) : from, search),
          ...inSubshell(stage, spoilt, search).map((trace) => ({ ...trace, isSuccess: false })),
        ];
      }, traces);
    case "not":
      return changed(step.step, ({ isSuccess, hasExited }) => ({ isSuccess: hasExited ? isSuccess : !isSuccess }));
    case "subshell":
      return inSubshell(step.step, traces, search);
    case "errexit":
      return changed(step.step, ({ isSuccess, hasExited }) => ({ hasExited: hasExited || !isSuccess }));
  }
}

/** Neither its `exit` nor its variables reach the shell around it. */
function inSubshell(step: Step, traces: Trace[], search: Search): Trace[] {
  const run = (alike: Trace[]): Trace[] =>
    follow(step, alike, search).map((trace) => ({ ...trace, hasExited: false, saved: alike[0].saved }));
  if (traces.every(({ saved }) => !saved)) return run(traces);
  return [...groupBy(traces, ({ saved }) => `${saved?.variable} ${saved?.isSuccess}`).values()].flatMap(run);
}

function either(status?: boolean): boolean[] {
  return status === undefined ? [true, false] : [status];
}

function statusIn(variable: string | undefined, { isSuccess, saved }: Trace): boolean | undefined {
  return variable === "?" ? isSuccess : saved?.variable === variable ? saved?.isSuccess : undefined;
}

function ran(command: Command, status: boolean | undefined, trace: Trace, { places, printed, edits }: Watch): Trace {
  const place = places.get(command), variable = printed.get(command);
  const shown = variable === undefined || status === undefined ? status : statusIn(variable, trace);
  let { marks } = trace;
  // A failure in one turn of a loop stands, whatever the next does.
  if (place !== undefined && marks[place] !== FAILED) {
    marks = marks.slice(0, place) + (shown === undefined ? UNSEEN : shown ? PASSED : FAILED) + marks.slice(place + 1);
  }
  // A redirection is opened, and its file emptied, even if the command then fails.
  const hasEdited = edits.includes(command) && (status !== false || command.writes.length > 0);
  const saved = command.words.length ? trace.saved : undefined;
  const lastEdit = hasEdited ? command.index : trace.lastEdit;
  return { marks, lastEdit, isSuccess: status ?? true, hasExited: trace.hasExited, saved };
}
