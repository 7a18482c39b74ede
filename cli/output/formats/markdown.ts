// Evidence, for an issue tracker. Whatever a user or a target wrote goes in a code span or a fenced block.
import type { Evidence } from "../../../engine/report/cases/schema.ts";
import type { AffectedPath } from "../../../engine/report/schema.ts";
import { shellLine } from "../../../engine/support/words.ts";
import { escapeControls } from "../../support/escape.ts";
import {
  callPhrase,
  crashPhrase,
  impactPhrase,
  lossPhrases,
  pointsPhrase,
  proofPhrase,
  siteOf,
  sitePhrase,
  sizePhrase,
  VIOLATION_WORDS,
} from "../text/phrases.ts";

export function backticksBeyond(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function codeSpan(text: string): string {
  const escaped = escapeControls(text),
    fence = backticksBeyond(escaped, 1),
    pad = /^[` ]|[` ]$/.test(escaped) ? " " : "";
  return fence + pad + escaped + pad + fence;
}

export function codeBlock(lines: string[]): string {
  const text = lines.map(escapeControls).join("\n"), fence = backticksBeyond(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

/** A bar ends a table's cell even inside a code span, unless an odd number of backslashes precedes it. */
export function cell(text: string): string {
  return codeSpan(text).replace(/(\\*)\|/g, "$1$1\\|");
}

function survivalCell({ path, old_bytes_survive, old_bytes_at }: AffectedPath): string {
  if (old_bytes_survive === undefined) return "had none";
  return !old_bytes_survive
    ? "**nowhere in the state**"
    : old_bytes_at === path
    ? "in place"
    : `in ${cell(old_bytes_at!)}`;
}

export function renderEvidence(evidence: Evidence): string {
  const { window: { first }, violation, recovery, power_loss: model } = evidence, site = siteOf(evidence);
  const last = model ? first : evidence.window.last;
  const opening = model ? ">> a power cut here can do it" : `>> a kill from here until call ${last} does it`;
  const moment = first > evidence.crash_points
    ? "after its last call"
    : `at ${pointsPhrase(first, last)} of ${evidence.crash_points}`;
  const isOfPath = violation !== "checker" && violation !== "stuck";
  const timeline = evidence.timeline.flatMap((call, index, all) => [
    ...index && call.number > all[index - 1].number + 1 ? ["   ..."] : [],
    ...call.number === first ? [opening] : [],
    `   ${call.number}  ${call.op} ${callPhrase(call)}`,
  ]).concat(evidence.before.op === "(end)" ? opening : []);
  return `${
    [
      `# After ${crashPhrase(evidence)}, ${isOfPath ? `${codeSpan(evidence.subject)} ` : ""}${
        VIOLATION_WORDS[violation]
      }`,
      "The command:",
      codeBlock([shellLine(evidence.operation)]),
      `${model ? "Cut off" : "Killed"} ${moment}, it breaks the invariant "${evidence.invariant}" ` +
      `(${proofPhrase(evidence)}).`,
      codeBlock([
        `expected  ${evidence.expected}`,
        `observed  ${evidence.observed}`,
        ...evidence.impact ? [`impact    ${impactPhrase(evidence)}`] : [],
        ...lossPhrases(evidence).map((phrase) => `lost      ${phrase}`),
        ...evidence.check_last_line && isOfPath ? [`check     ${evidence.check_last_line}`] : [],
        ...recovery ? [`recovery  ${recovery.result}. ${recovery.detail}`] : [],
      ]),
      "## The window",
      codeBlock(timeline),
      ...site ? [`The call site: ${codeSpan(sitePhrase(site))}.`] : [],
      "## The files",
      [
        "| Path | Before | After | Crashed | Old bytes survive |",
        "|---|---|---|---|---|",
        ...evidence.paths.map((path) =>
          `| ${cell(path.path)}${path.damaged ? " (damaged)" : ""} | ${
            [path.before, path.after, path.crashed].map(sizePhrase).join(" | ")
          } | ${survivalCell(path)} |`
        ),
      ].join("\n"),
      ...evidence.paths_omitted ? [`${evidence.paths_omitted} more paths changed.`] : [],
      `## The pattern: ${evidence.pattern}`,
      codeBlock([evidence.advice]),
      "Found by Sideeye, which judges the files between each two calls of a run. " +
      (model
        ? `This state comes from its ${model} model of a power cut, and was not seen on a real disk.`
        : "Only a killed process is modelled, not a power cut."),
    ].join("\n\n")
  }\n`;
}
