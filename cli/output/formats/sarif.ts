// Reports as SARIF. Anything but a PASS is a result, so that UNKNOWN never shows as green.
import type { Location, Log } from "sarif";
import { textIfReadable } from "../../../engine/define/text_file.ts";
import { lineOf } from "../../../engine/define/toml.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { below, isWithin } from "../../../engine/support/paths.ts";
import { eachFailure, isInjected } from "../text/by_fault.ts";
import { storyOf } from "../text/fault_phrases.ts";
import { faultOf } from "../text/fault_words.ts";
import { explainCommand, siteOf } from "../text/phrases.ts";
import { leadGistOf, nameOf } from "../text/suite.ts";
import { checkoutRoot, isInCheckout, locationOf, siteLocations, stacksOf } from "./sarif_locations.ts";
import { fingerprintsOf, logOf, type RuledResult } from "./sarif_log.ts";
import { messageText, recipeSentence } from "./sarif_message.ts";
import type { RuleId } from "./sarif_rules.ts";

export async function sarifLogOf(reports: Report[]): Promise<Log> {
  const root = checkoutRoot(), unpassed = reports.filter(({ verdict }) => verdict !== "PASS").flatMap(eachFailure);
  const hasTested = !reports.length || reports.some(({ verdict }) => verdict !== "SETUP_ERROR");
  return await logOf(await Promise.all(unpassed.map((report) => resultOf(report, root))), hasTested, root);
}

async function resultOf(report: Report, root: string): Promise<RuledResult> {
  const { earliest, source, command_cwd = "." } = report, ruleId = ruleOf(report);
  const site = earliest && siteOf(earliest), fault = earliest && faultOf(earliest);
  const atDefine = defineLocation(report, root), places = [...siteLocations(site, command_cwd, root), atDefine];
  // A code host can show only a file of the repository.
  const place = places.find(isInCheckout) ?? places[0];
  const define = source && isWithin(source, root) ? below(root, source) : source;
  // A crash's fingerprint names no fault, so that the alerts which code hosts already hold stay the same ones.
  const identity = [define, ruleId, earliest?.subject, ...isInjected(fault) ? [fault] : []];
  return {
    ruleId,
    message: {
      text: messageText(sentencesOf(report), earliest && recipeSentence(explainCommand(earliest.pattern, site))),
    },
    locations: [place],
    relatedLocations: place !== atDefine && source ? [{ ...atDefine, message: { text: "The define" } }] : undefined,
    stacks: stacksOf(site, command_cwd, root),
    partialFingerprints: await fingerprintsOf(identity),
    properties: { verdict: report.verdict, fault, pattern: earliest?.pattern, replay: earliest && report.replay },
  };
}

function ruleOf({ verdict, earliest }: Report): RuleId {
  return earliest?.violation ?? (verdict === "UNKNOWN" ? "unknown" : "setup_error");
}

function sentencesOf(report: Report): string {
  const { earliest, state } = report, ended = (text: string): string => text.replace(/\.?$/, ".");
  const story = earliest ? storyOf(earliest, state) : [];
  return [`${nameOf(report)}: ${ended(leadGistOf(report))}`, ...story, earliest?.advice ?? report.next_step]
    .filter(Boolean).join(" ");
}

/** A define that was given as flags has no file, so its state stands in. */
function defineLocation({ source, state, message }: Report, root: string): Location {
  if (source === undefined) return locationOf(state ?? Deno.cwd(), undefined, root);
  const lineOfFault = message?.startsWith(`${source}:`) && parseInt(message.slice(source.length + 1));
  const text = textIfReadable(source), line = lineOfFault || lineOf(text, ["define", "operation"]) || 1;
  return locationOf(source, line, root, text.split("\n", line)[line - 1]?.trimEnd());
}
