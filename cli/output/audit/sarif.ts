// An audit as SARIF. Accepted findings are left out, since a code host need not honour a suppression.
import type { Log } from "sarif";
import { entryOf, keyOf } from "../../../engine/api/audit/baseline.ts";
import type { Audit, AuditFinding } from "../../../engine/report/audit_schema.ts";
import { groupBy } from "../../../engine/support/maps.ts";
import { resolve } from "../../../engine/support/paths.ts";
import { checkoutRoot, lineOfSite, locationOf, stacksOf } from "../formats/sarif_locations.ts";
import { fingerprintsOf, logOf, type RuledResult } from "../formats/sarif_log.ts";
import { messageText, recipeSentence } from "../formats/sarif_message.ts";
import { explainCommand } from "../text/phrases.ts";
import { findingPhrase, placePhrase } from "./phrases.ts";

export async function auditSarifOf(audit: Audit): Promise<Log> {
  const { verdict, project } = audit, root = checkoutRoot(), hasVerdict = verdict === "PASS" || verdict === "FAIL";
  const identities = identitiesOf(audit);
  const results = await Promise.all(audit.findings.map(async (finding): Promise<RuledResult> => {
    const { call_site: site, pattern, impact, count, example, advice } = finding;
    const text = `${placePhrase(site, project)}: ${
      findingPhrase(finding)
    }. In one test, a crash could leave this: ${example.observed} ${advice}`;
    return {
      ruleId: example.violation,
      message: { text: messageText(text, recipeSentence(explainCommand(pattern, site))) },
      locations: [
        locationOf(resolve(project, entryOf(finding, project).file), site.line, root, lineOfSite(site, project)),
      ],
      stacks: stacksOf(site, project, root),
      partialFingerprints: await fingerprintsOf(identities.get(finding)!),
      properties: { verdict: "FAIL", pattern, impact, count },
    };
  }));
  if (!hasVerdict) {
    const ruleId = verdict === "UNKNOWN" ? "unknown" : "setup_error";
    results.unshift({
      ruleId,
      message: { text: messageText(`${audit.message}. ${audit.next_step}`) },
      locations: [locationOf(project, undefined, root)],
      partialFingerprints: await fingerprintsOf(["audit", ruleId]),
      properties: { verdict },
    });
  }
  return await logOf(results, verdict !== "SETUP_ERROR", root);
}

/** Findings that share an entry of the baseline are told apart by their order in the file. */
function identitiesOf({ findings, project }: Audit): Map<AuditFinding, unknown[]> {
  const byLine = findings.toSorted((a, b) => (a.call_site.line ?? 0) - (b.call_site.line ?? 0));
  const groups = groupBy(byLine, (finding) => keyOf(entryOf(finding, project)));
  return new Map([...groups].flatMap(([key, group]) => group.map((finding, at) => [finding, ["audit", key, at]])));
}
