import type { Platform } from "../../../engine/session/model/entry.ts";
import { breachesOf, inspectLog, type Policy } from "../../../engine/session/inspect.ts";
import { summaryOf } from "../../../engine/session/report_summary.ts";
import { count } from "../../../engine/support/words.ts";
import { type Arguments, UsageError } from "../../arguments/arguments.ts";
import { whenObserving } from "../../support/observing.ts";
import { jsonPieces } from "../../output/session/json.ts";
import { lossSentence } from "../../output/session/findings.ts";
import { renderSession } from "../../output/session/text.ts";
import { stderr, stdout } from "../../support/terminal.ts";

export async function main(args: Arguments): Promise<number> {
  if (args.has("summary") && !args.has("json")) {
    throw new UsageError("--summary needs --json", "Add it, or leave both out for a short text.");
  }
  const start = performance.now();
  const platform = args.one("platform") as Platform | undefined;
  const report = await inspectLog(args.operands[0], { platform, checks: args.all("check") });
  const durationMs = performance.now() - start;
  await whenObserving(async (store) =>
    await (await import("../../../engine/shadow/observer/inspection.ts")).observeInspection(store, report, durationMs)
  );
  if (args.has("json")) {
    for (const piece of jsonPieces(args.has("summary") ? summaryOf(report) : report)) stdout.write(piece);
    stdout.write("\n");
  } else stdout.write(renderSession(report, stdout));

  const policy = args.one("fail-on") as Policy | undefined, breaches = policy ? breachesOf(report, policy) : 0;
  if (breaches) {
    const noun = policy === "pending-failures" ? "pending failure" : "unchecked edit";
    stderr.write(`--fail-on ${policy}: the log has ${count(breaches, noun)}.\n`);
  }
  if (!report.complete) stderr.write(`The report is incomplete: ${lossSentence(report.coverage.losses)}.\n`);
  return !report.complete ? 2 : breaches ? 1 : 0;
}
