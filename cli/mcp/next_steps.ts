// What an agent does next, in tool calls. Nothing that a target wrote may be quoted here.
import type { Report } from "../../engine/report/schema.ts";
import { isUntriedFaults, ledByWorst, listedFaults, otherFailures } from "../output/text/by_fault.ts";
import { escapeControls } from "../support/escape.ts";
import type { AuditDocument } from "./audit_tool.ts";
import type { Document } from "./messages.ts";
import type { Arguments } from "./parameters.ts";
import { recipeUriOf } from "./resources.ts";

/** The engine's messages speak of flags. */
const FLAGS = {
  "--observe": "the argument observe of the tools that explore, and of sideeye_preflight",
  "--fault": "the argument faults, a list, of the tools that explore, and of sideeye_replay_case",
  "--exhaustive": "the argument exhaustive of the tools that explore",
  "--depth": "the argument depth of the tools that explore",
  "--state-under": "the server's SIDEEYE_MCP_STATE_ROOT, which only the user can change",
  "--work": "the server's SIDEEYE_MCP_WORK, which only the user can change",
  "--oracle": "the server's SIDEEYE_MCP_ORACLE, which only the user can change",
  "--shim": "the server's SIDEEYE_MCP_SHIM, which only the user can change",
  "--allow-unverified": "the server's SIDEEYE_MCP_ALLOW_UNVERIFIED, which only the user can change",
};

/** Refusals that a variable which was not passed on can cause. */
const COMMAND_FAILURES = ["setup_failed", "recording_run_failed", "checker_rejects_initial_state"];

const NO_VERDICT = "Next: this is no verdict. Remove the cause, and call again.";
const FEW_VARIABLES =
  "Commands get only PATH, SIDEEYE_STATE_DIR, the define's env, and what the server's SIDEEYE_MCP_CHILD_ENV names.";

function call(tool: string, args: Partial<Arguments>): string {
  return `${tool} ${escapeControls(JSON.stringify(args))}`;
}

export function nextSteps(document: Document, tool: string, args: Partial<Arguments>): string[] {
  if (document.schema === "sideeye/evidence") return [];
  if (document.schema === "sideeye/preflight") {
    return [`Next: call ${call("sideeye_explore_config", { config_path: args.config_path, observe: args.observe })}`];
  }
  if (document.schema === "sideeye/audit") return afterAudit(document, args);
  if (document.verdict === "PASS") return afterPass(document, tool, args);
  return document.verdict === "FAIL" ? afterFailure(document) : afterRefusal(document, args);
}

/** A PASS is only of what was tried. */
function afterPass({ not_tested, faults = [], observe }: Report, tool: string, args: Partial<Arguments>): string[] {
  // Without a rival, "all" leaves the race out. The shim injects nothing.
  const hasUntried = not_tested.some((limit) => isUntriedFaults(limit) && limit.includes("--fault all"));
  const wasSampled = not_tested.some((limit) => limit.endsWith("(add --exhaustive)"));
  const wider: Arguments["faults"] = faults.some(({ fault }) => fault === "race") ? ["all", "race"] : ["all"];
  return [
    ...hasUntried && observe !== "wrappers"
      ? [`Not every fault was tried. For the others, call ${call(tool, { ...args, faults: wider })}`]
      : [],
    ...wasSampled && args.case_path === undefined
      ? [`Some points were only sampled. For all of them, call ${call(tool, { ...args, exhaustive: true })}`]
      : [],
  ];
}

function afterFailure(report: Report): string[] {
  const { case: case_path, earliest } = ledByWorst(report), recipe = recipeLine(recipeUriOf(earliest!));
  if (!case_path.startsWith("/")) return ["Next: fix the program, and make the same call again.", recipe];
  const replayOf = (case_path: string): string => call("sideeye_replay_case", { case_path, or_explore: true });
  const others = otherFailures(report).filter(({ finding }) => finding!.case.startsWith("/"));
  return [
    `Next: fix the program, then call ${replayOf(case_path)}`,
    recipe,
    ...others.map(({ fault, finding }) => `For the failure under ${fault}, call ${replayOf(finding!.case)}`),
    ...listedFaults(report).length > 1
      ? ["A replay tries only its own fault, so once those pass, make this call again."]
      : [],
    `For a bug report, call ${call("sideeye_evidence", { case_path })}`,
  ];
}

function recipeLine(uri: string): string {
  return `For a correct recipe, read the resource ${uri}`;
}

function afterAudit({ verdict, findings, command_exit_code }: AuditDocument, args: Partial<Arguments>): string[] {
  const uris = new Set(
    findings.map(({ example, pattern, call_site }) => recipeUriOf({ ...example, pattern }, call_site)),
  );
  return [
    verdict === "FAIL"
      ? `Next: fix each place, then call ${call("sideeye_audit", args)}`
      : verdict === "PASS"
      ? "An audit tries only kills, in the code that the tests reach. For other faults, call sideeye_explore_command with faults."
      : NO_VERDICT,
    ...Array.from(uris, recipeLine),
    ...command_exit_code ? [`The tests failed. ${FEW_VARIABLES}`] : [],
  ];
}

function afterRefusal(report: Report, args: Partial<Arguments>): string[] {
  const reason = report.unknown_reason ?? report.setup_error_reason!, said = `${report.message} ${report.next_step}`;
  if (reason === "case_no_longer_applies" && said.includes("--or-explore")) {
    return [`Next: most fixes cause this, so call ${call("sideeye_replay_case", { ...args, or_explore: true })}`];
  }
  return [
    NO_VERDICT,
    ...Object.entries(FLAGS).flatMap(([flag, meaning]) => said.includes(flag) ? `Here, ${flag} is ${meaning}.` : []),
    ...COMMAND_FAILURES.includes(reason) || said.includes("env:") ? [FEW_VARIABLES] : [],
  ];
}
