// Evidence, for an issue tracker. Whatever a user or a target wrote goes in a code span or a fenced block.
import type { Evidence } from "../../../engine/report/cases/schema.ts";
import type { AffectedPath, Exhibit } from "../../../engine/report/schema.ts";
import { isBuiltIn } from "../../../engine/judge/rules/rulebook.ts";
import { shellLine, shortened } from "../../../engine/support/words.ts";
import type { CallSite } from "../../../engine/site/schema.ts";
import { escapeControls } from "../../support/escape.ts";
import { reactionsOf, strikePhrase } from "../text/fault_phrases.ts";
import { capitalised, wordsOf } from "../text/fault_words.ts";
import {
  callPhrase,
  explainCommand,
  impactPhrase,
  lastPointOf,
  lossPhrases,
  pointsPhrase,
  proofPhrase,
  SECOND_CRASH,
  secondCrashOf,
  siteOf,
  sitePhrase,
  sizePhrase,
  VIOLATION_WORDS,
} from "../text/phrases.ts";
import { LONGEST_LINE } from "../text/rows.ts";
import { callerPhrases, sourceLine } from "../text/site_lines.ts";
import { firstLaterOf, gapPhrase, opWord, reachPhrase, shownCalls, strikeMark } from "../text/timeline.ts";

function lineOf(text: string): string {
  // With room for the label and the indent of a line that the text report has shortened already.
  return escapeControls(shortened(text, LONGEST_LINE + 100));
}

export function backticksBeyond(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function codeSpan(text: string): string {
  const escaped = lineOf(text),
    fence = backticksBeyond(escaped, 1),
    pad = /^[` ]|[` ]$/.test(escaped) ? " " : "";
  return fence + pad + escaped + pad + fence;
}

export function codeBlock(lines: string[]): string {
  const text = lines.map(lineOf).join("\n"), fence = backticksBeyond(text, 3);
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

function timelineOf(evidence: Exhibit): string[] {
  const { event, spansWindow } = wordsOf(evidence), { injected, after } = evidence, firstLater = firstLaterOf(evidence);
  const reach = after.store ? reachPhrase(evidence) : `from here until call ${lastPointOf(evidence)}`;
  const crashMark = spansWindow ? `${reach} does it` : "here can do it";
  const opening = evidence.second_crash
    ? `>> first, ${event} here`
    : `>> ${strikeMark(evidence) ?? `${event} ${crashMark}`}`;
  const lines = (injected ? shownCalls(evidence) : evidence.timeline).flatMap((call, index, all) => [
    ...gapPhrase(all[index - 1], call) ? ["   ..."] : [],
    ...call === firstLater ? [opening] : [],
    `   ${call.store ? " " : call.number}  ${opWord(call)} ${callPhrase(call)}`,
  ]);
  return lines.includes(opening) ? lines : [...lines, opening];
}

function momentOf(evidence: Evidence): string {
  const { crash_point: first, crash_points: total, injected } = evidence;
  // A faulted run has points of its own, and need not have as many as a clean one.
  if (injected) return `at ${pointsPhrase(first, first, evidence)}`;
  return first > total && !evidence.after.store
    ? "after its last call"
    : `at ${pointsPhrase(first, lastPointOf(evidence), evidence)} of ${total}`;
}

function siteBlocks(site: CallSite, showsSource: boolean): string[] {
  const source = showsSource && sourceLine(site), lines = [...source ? [source] : [], ...callerPhrases(site)];
  return [`The call site: ${codeSpan(sitePhrase(site))}.`, ...lines.length ? [codeBlock(lines)] : []];
}

export function renderEvidence(evidence: Evidence, { showsSource = false } = {}): string {
  const { violation, recovery, injected, rival, server } = evidence, site = siteOf(evidence), words = wordsOf(evidence);
  const second = secondCrashOf(evidence);
  const isOfPath = isBuiltIn(violation), [clean, left] = words.sizes.map(capitalised);
  return `${
    [
      `# After ${words.event}, ${isOfPath ? `${codeSpan(evidence.subject)} ` : ""}${VIOLATION_WORDS[violation]}`,
      ...server ? ["The server:", codeBlock([shellLine(server)]), "Its client:"] : ["The command:"],
      codeBlock([shellLine(evidence.operation)]),
      ...injected?.held
        ? rival ? ["The rival:", codeBlock([shellLine(rival)])] : ["The rival is a second run of the same command."]
        : [],
      `${words.struck} ${momentOf(evidence)}${
        second ? ", and again while the check repairs that" : ""
      }, it breaks the invariant "${evidence.invariant}" ` +
      `(${proofPhrase(evidence)}).`,
      codeBlock([
        ...injected ? [`fault     ${strikePhrase(evidence)}`] : [],
        ...reactionsOf(evidence).flatMap(([who, ...lines]) =>
          lines.map((line, index) => (index ? "" : who).padEnd(10) + line)
        ),
        `expected  ${evidence.expected}`,
        `observed  ${evidence.observed}`,
        ...evidence.impact ? [`impact    ${impactPhrase(evidence)}`] : [],
        ...lossPhrases(evidence).map((phrase) => `lost      ${phrase}`),
        ...evidence.check_last_line && isOfPath ? [`check     ${evidence.check_last_line}`] : [],
        ...recovery ? [`recovery  ${recovery.result}. ${recovery.detail}`] : [],
      ]),
      injected ? "## The calls" : "## The window",
      codeBlock(timelineOf(evidence)),
      ...second
        ? [
          `Then ${SECOND_CRASH}`,
          codeBlock([...timelineOf(second), ...lossPhrases(second).map((phrase) => `lost: ${phrase}`)]),
        ]
        : [],
      ...site ? siteBlocks(site, showsSource) : [],
      "## The files",
      [
        `| Path | Before | ${clean} | ${left} | Old bytes survive |`,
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
      `${codeSpan(explainCommand(evidence.pattern, site))} prints a tested fix.`,
      words.method(evidence.power_loss),
    ].join("\n\n")
  }\n`;
}
