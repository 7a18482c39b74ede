// The detectors' words. None quotes a report's message, which can hold a program's output.
import type { Define } from "../../define/define.ts";
import type { InjectedFault } from "../../define/faults.ts";
import type { Exhibit } from "../../report/schema.ts";
import type { ReportedEvent } from "../../session/report_types.ts";
import { shellLine } from "../../support/words.ts";
import type { Finding, Subject } from "../store/event.ts";
import { portableDefine } from "./case.ts";
import { faultOf } from "./failures.ts";

const TITLES: Record<Exhibit["violation"], (subject: string) => string> = {
  missing: (subject) => `${subject} is missing`,
  hybrid: (subject) => `${subject} is neither old nor new`,
  rewritten: (subject) => `${subject} has lost its old content`,
  not_durable: (subject) => `${subject} lacks what was promised`,
  silent_failure: (subject) => `${subject} is not saved, and no error says so`,
  lost_update: (subject) => `${subject} loses an update`,
  hang: () => "The program hangs",
  partial: (subject) => `${subject} is incomplete`,
  lost: (subject) => `${subject} is gone with no successor`,
  too_open: (subject) => `${subject} is too open`,
  checker: () => "The check fails",
  stuck: () => "The next run is stuck",
};

/** Where the invariant's name makes no sentence. */
const EFFECTS: Partial<Record<Exhibit["violation"], string>> = {
  lost_update: "left what neither order of the two leaves",
  hang: "kept the program from ending",
};

/** The end of a title, and what happened at the call. */
const FAULT_WORDS: Record<InjectedFault, [when: string, cause: string]> = {
  "disk-full": ["on a full disk", "A full disk at"],
  "io-error": ["after an I/O error", "An I/O error at"],
  "read-error": ["after a read error", "An I/O error at"],
  "interrupt": ["after Ctrl-C", "SIGINT after"],
  "terminate": ["after SIGTERM", "SIGTERM after"],
  "race": ["when two commands run at once", "A second command that ran before"],
};

/** What a card says was explored. */
export type Names = Pick<Finding, "define" | "operation">;

export function namesOf(define: Define, top: string): Names {
  const { config, operation } = portableDefine(define, top);
  const words = operation.map((word) => typeof word === "string" ? word : word.path);
  return { define: config?.replace(/^\.\//, ""), operation: shellLine(words) };
}

export function failFinding(exhibit: Exhibit, model: Subject["model"]): Finding {
  const { violation, subject, invariant, after, before, injected, pattern, reproduced: { kills, rebuilds } } = exhibit;
  const fault = faultOf(exhibit), real = fault === "kill" ? "a real kill" : "a real run";
  const crash = model === "process-kill" ? "crash" : `power cut (${model})`;
  const [when, cause] = fault === "kill"
    ? [`after a ${exhibit.second_crash ? "second " : ""}${crash}`, `A crash between ${after.op} and ${before.op}`]
    : [FAULT_WORDS[fault][0], `${FAULT_WORDS[fault][1]} ${injected?.op ?? "a call"}`];
  const proof = kills ? real : rebuilds ? "a rebuild" : undefined;
  return {
    detector: "fail",
    title: `${TITLES[violation](subject)} ${when}`,
    why:
      `${cause} (${pattern}) ${EFFECTS[violation] ?? `broke ${invariant}`}${
        proof ? `, and ${proof} reproduced it` : ""
      }.` +
      (injected?.unsynced_bytes_lost ? " That the failed sync lost its bytes is from a model of Linux." : ""),
    severity: ["partial", "stuck", "hang"].includes(violation) ? "medium" : "high",
    confidence: proof ? "high" : "medium",
  };
}

export function timeOutFinding(program: string): Finding {
  return {
    detector: "time-out",
    title: `Exploring ${program} timed out`,
    why: "One of the define's commands was still running when its time was up.",
    severity: "medium",
    confidence: "medium",
  };
}

export function repeatedUnknownFinding(program: string, reason: string): Finding {
  return {
    detector: "repeated-unknown",
    title: `${program} keeps ending in UNKNOWN (${reason})`,
    why: `The same define ended in UNKNOWN for the reason ${reason} more than once, with no PASS in between.`,
    severity: "low",
    confidence: "medium",
  };
}

export function cleanUpFinding(why: string): Finding {
  const title = "A repair could not be cleaned up";
  return { detector: "failed-clean-up", title, why, severity: "medium", confidence: "medium" };
}

export function repeatedFailureFinding({ tool, members }: ReportedEvent, check: string | undefined): Finding {
  const { exitCode } = members.at(-1)!, what = check ?? (tool === "other" ? "A tool call" : `A call of ${tool}`);
  return {
    detector: "repeated-command-failure",
    title: `${what} keeps failing${exitCode === null ? "" : ` with status ${exitCode}`}`,
    why: `In an inspected log, the same call failed ${members.length} times, from line ${members[0].result.line} on, ` +
      "and was not seen to succeed afterwards.",
    severity: "low",
    confidence: "medium",
  };
}
