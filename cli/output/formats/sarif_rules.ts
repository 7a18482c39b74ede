// What a SARIF log says of each rule. GitHub requires all three texts, and takes 1,000 characters of each description.
import type { ReportingDescriptor } from "sarif";
import type { Exhibit } from "../../../engine/report/schema.ts";

export type RuleId = Exhibit["violation"] | "unknown" | "setup_error" | "results_omitted";

const FIX = 'The message names the mistake, and ends with the "sideeye explain" command that prints a tested fix.';

const RULES: Record<RuleId, [short: string, full: string, help?: string]> = {
  missing: [
    "A crash or another fault can leave a file missing",
    "A path that exists both before and after the operation is absent if a fault strikes partway.",
  ],
  hybrid: [
    "A crash or another fault can leave a file neither old nor new",
    "A fault can leave a file with neither the content that it had before the operation nor that of a whole run.",
  ],
  rewritten: [
    "A crash or another fault can lose the old content of a log",
    "The operation only adds to a file, but a fault can leave that file without all that it held before.",
  ],
  not_durable: [
    "A crash or another fault can undo a change after success was claimed",
    "The program reports success while a fault can still leave a path without the change.",
  ],
  silent_failure: [
    "A failed call can go unreported, so that a change is lost",
    "After a file operation fails, the program claims success although some of its change is missing.",
  ],
  lost_update: [
    "Two commands at once can lose the change of one",
    "Two commands that overlap leave a result that neither order of running them one after the other leaves.",
  ],
  hang: ["A fault can make the program hang", "After a fault, the program does not end within the time limit."],
  partial: [
    "A crash or another fault can leave a new file incomplete",
    "A new file gets its final name before all of its content, so a fault can leave a fragment under that name.",
  ],
  lost: [
    "A crash or another fault can lose a file that is removed before its successor is complete",
    "The operation removes a file before what it makes of that file is complete, so a fault can leave neither.",
  ],
  too_open: [
    "A crash or another fault can leave a file with a mode that is too open",
    "A file gets its name before its final mode, so a fault can leave it open to users who should not have it.",
  ],
  checker: [
    "A crash or another fault can leave a state that fails the check",
    "The project's own check command rejects the files that a fault can leave.",
  ],
  stuck: [
    "A crash or another fault can leave a state that blocks the next run",
    "The operation no longer succeeds when it is run again on the files that a fault can leave.",
  ],
  unknown: [
    "Sideeye could not reach a verdict",
    "Sideeye could not see or judge all of the run. That is not a pass: the program may still lose files.",
    "The message gives the reason and the next step. Take that step, and run Sideeye again.",
  ],
  setup_error: [
    "Sideeye could not start the test",
    "The command line, the test's definition or the machine kept the test from running, so it judged nothing.",
    "The message gives the cause and the next step. Take that step, and run Sideeye again.",
  ],
  results_omitted: [
    "Sideeye has more results than a code host takes",
    "Some results were left out of this file, so that the code host does not reject all of them.",
    "The report that --json writes has every result. A suite can also be split with --shard.",
  ],
};

export function descriptorOf(id: RuleId): ReportingDescriptor {
  const [short, full, help = FIX] = RULES[id];
  return {
    id,
    shortDescription: { text: short },
    fullDescription: { text: full },
    help: { text: `${full} ${help}` },
    defaultConfiguration: { level: "error" },
  };
}
