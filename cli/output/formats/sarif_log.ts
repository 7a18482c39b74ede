// A SARIF 2.1.0 log around some results, within the limits past which GitHub rejects or cuts an upload.
import type { Log, Result } from "sarif";
import { VERSION } from "../../../engine/support/version.ts";
import { count } from "../../../engine/support/words.ts";
import { sha256 } from "../../../ffi/build.ts";
import { baseIdsOf } from "./sarif_locations.ts";
import { descriptorOf, type RuleId } from "./sarif_rules.ts";

export type RuledResult = Result & { ruleId: RuleId };

/** GitHub keeps 5,000 results of a run, and rejects a file that is over 10 MB when compressed. */
const MOST_RESULTS = 5000, MOST_BYTES = 9_000_000;

/**
 * GitHub shows no result of an unsuccessful execution, and leaves the earlier alerts open. That is right only where
 * no test could start, so an UNKNOWN, or a setup error among other verdicts, is a result like any other.
 */
export async function logOf(all: RuledResult[], hasTested: boolean, root: string): Promise<Log> {
  const results = await bounded(all), ruleIds = [...new Set(results.map(({ ruleId }) => ruleId))];
  const toolExecutionNotifications = hasTested ? undefined : [{ level: "error" as const, message: results[0].message }];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{
      tool: {
        driver: { name: "Sideeye", semanticVersion: VERSION, version: VERSION, rules: ruleIds.map(descriptorOf) },
      },
      originalUriBaseIds: baseIdsOf(root),
      invocations: [{ executionSuccessful: hasTested, toolExecutionNotifications }],
      results: results.map((result) => ({ ...result, ruleIndex: ruleIds.indexOf(result.ruleId), level: "error" })),
    }],
  };
}

/** Where not all fit, failures are kept first, and a last result counts the rest. */
async function bounded(all: RuledResult[]): Promise<RuledResult[]> {
  const isFailure = ({ properties }: RuledResult): boolean => properties?.verdict === "FAIL";
  const ranked = [...all.filter(isFailure), ...all.filter((result) => !isFailure(result))], encoder = new TextEncoder();
  let room = MOST_BYTES;
  const end = ranked.findIndex((result, index) =>
    index === MOST_RESULTS || (room -= encoder.encode(JSON.stringify(result)).length) < 0
  );
  if (end < 0) return all;
  const kept = ranked.slice(0, Math.min(end, MOST_RESULTS - 1));
  return [...kept, {
    ruleId: "results_omitted",
    message: { text: `This file has no room for ${count(all.length - kept.length, "more result")}.` },
    locations: ranked[kept.length].locations,
    partialFingerprints: await fingerprintsOf(["results_omitted"]),
  }];
}

export async function fingerprintsOf(identity: unknown[]): Promise<Result["partialFingerprints"]> {
  return { "sideeye/v1": await sha256(new TextEncoder().encode(JSON.stringify(identity))) };
}
