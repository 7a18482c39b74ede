import { toText } from "../../ffi/bytes.ts";
import type { Additions } from "../define/additions.ts";
import { commandLine } from "../define/command_line.ts";
import type { Define } from "../define/define.ts";
import type { DefineInput } from "../define/schema.ts";
import { numberedCalls } from "../journal/journal.ts";
import type { TimelineCall } from "../journal/timeline_schema.ts";
import { timelineCall } from "../journal/timeline.ts";
import { diffTrees } from "../journal/tree/diff.ts";
import { CONTRACT_VERSION } from "../report/contract.ts";
import type { Report } from "../report/schema.ts";
import { loadDefine, nothingCouldFail } from "./explore.ts";
import type { Options } from "./options.ts";
import { reportOn } from "./report_on.ts";

export interface PreflightOptions extends Options, Additions {
  /** Record a second time, and compare what the two runs left. */
  twice?: boolean;
}

export interface Preflight extends
  Pick<
    Report,
    | "contract_version"
    | "observe"
    | "state"
    | "warnings"
    | "define_warnings"
    | "writes_outside_state"
    | "isolation"
    | "isolation_reason"
    | "restored_outside_state"
    | "created_outside_state"
  > {
  schema: "sideeye/preflight";
  outcome: "recording_accepted" | "runs_differ";
  exit_code: 0 | 1;
  crash_points: number;
  /** The first 1,000. */
  calls: TimelineCall[];
  /** With `twice`. */
  differences?: { path: string; how: "only_in_first" | "only_in_second" | "kind_differs" | "content_differs" }[];
  /** The command to run next. */
  explore: string;
}

const MOST_CALLS = 1000;

/** Records an operation and judges no world: can it be observed? Where it cannot, the result is a report that says why. */
export function preflight(define: string | DefineInput, options: PreflightOptions = {}): Promise<Preflight | Report> {
  return preflightDefine(() => loadDefine(define, options), options);
}

export async function preflightDefine(load: () => Define, options: PreflightOptions): Promise<Preflight | Report> {
  let found: Pick<Preflight, "calls" | "differences" | "explore"> | undefined;
  const report = await reportOn(() => ({ define: load(), options }), options, async (workspace) => {
    const first = await workspace.operation.recordFirst();
    if (!first.calls.length) throw nothingCouldFail(first);
    const differences = options.twice
      ? diffTrees(first.final, (await workspace.operation.recordWhole()).final)
      : undefined;
    found = {
      calls: [...numberedCalls(first)].slice(0, MOST_CALLS).map(([number, call]) => timelineCall(call, number)),
      differences: differences?.flatMap(({ path, how }) =>
        how === "attributes_differ" ? [] : { path: toText(path), how }
      ),
      explore: commandLine(
        ["explore", ...defineFlags(workspace.define), ...options.freshState ? ["--fresh-state"] : []],
        options,
      ),
    };
    return { conclusion: { verdict: "PASS" } };
  });
  if (report.verdict !== "PASS" || !found) return report;
  const { crash_points, observe, state, warnings, define_warnings, writes_outside_state } = report;
  const { isolation, isolation_reason, restored_outside_state, created_outside_state } = report;
  const differ = !!found.differences?.length;
  return {
    schema: "sideeye/preflight",
    contract_version: CONTRACT_VERSION,
    outcome: differ ? "runs_differ" : "recording_accepted",
    exit_code: differ ? 1 : 0,
    ...{ crash_points, observe, state, ...found, warnings, define_warnings, writes_outside_state },
    ...{ isolation, isolation_reason, restored_outside_state, created_outside_state },
  };
}

function defineFlags(define: Define): string[] {
  if (define.configPath) return ["--config", define.configPath];
  // A flag's command is split on spaces, so a program below here is named from here, where its path may have none.
  const command = (argv: string[] | undefined): string | undefined =>
    argv?.join(" ").replace(`${Deno.cwd()}/`, (here) => argv[0].startsWith(here) && here.includes(" ") ? "./" : here);
  const values: [string, string | string[] | undefined][] = [
    ["state", define.state],
    ["operation", command(define.operation)],
    ["setup", command(define.setup)],
    ["check", command(define.check)],
    ["fault", define.faults],
    ["rival", command(define.rival)],
    ["marker", define.marker],
    ["expect-status", define.expectedStatus ? String(define.expectedStatus) : undefined],
    ["cwd", define.cwd],
    ["env", Object.entries(define.env).map((pair) => pair.join("="))],
    ["scratch", define.scratch],
    ["apparatus", define.apparatus],
    ["invariant", define.invariants],
    ["judge", define.judge !== "all" || define.basedOn ? define.judge : undefined],
    ["recovery", command(define.recovery?.command)],
    ["recovery-check", command(define.recovery?.check)],
  ];
  const { basedOn } = define;
  const flags = values.filter(([flag]) =>
    basedOn?.addedKeys.includes(flag.replace("recovery-check", "recovery").replace("fault", "faults")) ?? true
  )
    .flatMap(([flag, value = []]) => [value].flat().flatMap((one) => [`--${flag}`, one]));
  return basedOn ? ["--config", basedOn.configPath, ...flags] : flags;
}
