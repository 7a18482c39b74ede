// Turns the inspection of an agent's log into events. Its report holds none of the log's text, so neither do they.
import type { ReportedEvent, SessionReport } from "../../session/report_types.ts";
import { count } from "../../support/words.ts";
import { revisionOf } from "../git/git.ts";
import { repeatedFailureFinding } from "./findings.ts";
import { fingerprintOf } from "./fingerprints.ts";
import { keepWithinBytes } from "./history.ts";
import type { Store } from "../store/store.ts";

export async function observeInspection(store: Store, report: SessionReport, durationMs: number): Promise<void> {
  const { source: { platform, sha256: evidence }, summary } = report;
  const earlier = await Array.fromAsync(store.eventsWith(evidence));
  const common = { ...await revisionOf(store.repository), evidence };
  const parent = earlier.find(({ kind }) => kind === "inspection") ?? await store.append({
    ...common,
    kind: "inspection",
    outcome: report.complete ? "complete" : "incomplete",
    duration_ms: durationMs,
    note: `A ${platform} log, with ${count(summary.pendingRecords, "pending failure")}`,
  });
  const counted = new Set(earlier.map(({ fingerprint }) => fingerprint));
  for (const event of report.events.filter(({ members }) => members.length > 1)) {
    const check = checkOf(event, report), finding = repeatedFailureFinding(event, check);
    const fingerprint = await fingerprintOf(finding.detector, check ?? event.tool, event.members.at(-1)!.exitCode);
    if (counted.has(fingerprint)) continue;
    counted.add(fingerprint);
    await store.append({ ...common, kind: "finding", outcome: "failed", fingerprint, finding, parent });
  }
  await keepWithinBytes(store);
}

/** Such as "pytest", where the call ran a well-known check. */
function checkOf({ transcript, members: [{ result }] }: ReportedEvent, report: SessionReport): string | undefined {
  return report.chronology.checks.find((check) =>
    check.transcript === transcript && check.state === "failure" && check.result?.line === result.line &&
    check.result.messageIndex === result.messageIndex
  )?.name;
}
