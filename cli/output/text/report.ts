// The report for a terminal, from the same data as the JSON.
import { signalName } from "../../../engine/process/ending.ts";
import type { AffectedPath, Exhibit, Report, ReportedWindow, Verdict } from "../../../engine/report/schema.ts";
import { groupBy } from "../../../engine/support/maps.ts";
import { count, some } from "../../../engine/support/words.ts";
import { IMPACTS } from "../../../engine/verdict/impact.ts";
import { hasNothingToActOn, isInjected, ledByWorst, listedFaults, otherFailures, windowsOf } from "./by_fault.ts";
import {
  amountsPhrase,
  faultGist,
  firstCheckFailure,
  idlePhrase,
  onlyBuiltInPhrase,
  reactionsOf,
  strikePhrase,
} from "./fault_phrases.ts";
import { faultOf, wordsOf } from "./fault_words.ts";
import {
  explainCommand,
  impactPhrase,
  impactWord,
  lossPhrases,
  proofPhrase,
  SECOND_CRASH,
  secondCrashOf,
  siteOf,
  sizePhrase,
  survivalPhrase,
  windowPhrase,
} from "./phrases.ts";
import { type Line, literal, type Look, messageLines, renderRows, type Row, type Style } from "./rows.ts";
import { whereRow } from "./site_lines.ts";
import { timelineLines } from "./timeline.ts";

const MOST_DAMAGED = 3, MOST_WINDOW_GROUPS = 5, MOST_WARNINGS = 8, MOST_OUTSIDE = 10;

/** `showsSource` quotes the line at the call site, which output that is sent elsewhere must not. */
export function renderReport(given: Report, look: Look, { showsSource = false } = {}): string {
  const report = ledByWorst(given),
    rows = report.earliest
      ? failureRows(report, report.earliest, showsSource)
      : report.verdict === "PASS"
      ? passRows(report)
      : refusalRows(report);
  return renderRows(
    headlineOf(report),
    [
      ...faultRows(report),
      ...rows,
      ...commandRows(report),
      ...safetyRows(report),
      ...warningRows(report),
      ...nextRows(report),
    ],
    look,
  );
}

export const VERDICT_LOOKS: Record<Verdict, [word: string, Style]> = {
  PASS: ["PASS", "green"],
  FAIL: ["FAIL", "red"],
  UNKNOWN: ["UNKNOWN", "yellow"],
  SETUP_ERROR: ["SETUP ERROR", "red"],
};

export function headlineOf(report: Report): [string, Style, string] {
  const { verdict, explored, violations } = report, faults = listedFaults(report);
  const names = faults.filter((one) => one.verdict === verdict).map(({ fault }) => fault).join(", ");
  const rest = verdict === "FAIL"
    ? `${violations} of ${explored} explored worlds violated an invariant${names && `, under ${names}`}`
    : verdict === "PASS"
    ? `all ${explored} explored worlds held ${names ? `under ${names}` : `(${crashesPhrase(report)})`}`
    : report.unknown_reason ?? report.setup_error_reason!;
  return [...VERDICT_LOOKS[verdict], rest];
}

function crashesPhrase({ crash_points, stores, persistence_model: model }: Report): string {
  return `${count(crash_points, "crash point")}, ${stores ? `${count(stores, "store")}, ` : ""}${
    model ? `power loss under the ${model} model` : "and no crash"
  }`;
}

function faultRows(report: Report): Row[] {
  const faults = listedFaults(report), tried = faults.filter((one) => !hasNothingToActOn(one));
  const widest = (texts: string[]): number => Math.max(...texts.map(({ length }) => length));
  const verdictWidth = widest(tried.map(({ verdict }) => verdict)), amountsWidth = widest(tried.map(amountsPhrase));
  return faults.map((one, index): Row => {
    if (hasNothingToActOn(one)) return [one.fault, { text: idlePhrase(one), style: "dim" }];
    const columns = [one.verdict.padEnd(verdictWidth), amountsPhrase(one).padEnd(amountsWidth), faultGist(one, report)];
    const isSaidLater = [...faults.slice(index + 1), report].some(({ next_step }) => next_step === one.next_step);
    return [
      one.fault,
      { text: columns.join("  ").trimEnd(), style: VERDICT_LOOKS[one.verdict][1], stylesFirstWord: true },
      !isSaidLater && one.next_step,
    ];
  });
}

export function warningRows(
  { define_warnings = [], warnings = [] }: Pick<Report, "define_warnings" | "warnings">,
): Row[] {
  const all = [...define_warnings, ...warnings], hidden = all.length - MOST_WARNINGS;
  return [
    ...all.slice(-MOST_WARNINGS).map((warning): Row => ["warning", ...messageLines(warning)]),
    ["warning", hidden > 0 && `${count(hidden, "more warning")} in the JSON report`],
  ];
}

/** Why the real directory was used, and what became of the files outside it. */
export function safetyRows(
  report: Pick<Report, "isolation_reason" | "restored_outside_state" | "created_outside_state">,
): Row[] {
  const listing = (paths: string[] = [], what: string): (Line | string)[] => [
    ...paths.slice(0, MOST_OUTSIDE).map((path) => literal(`${what}: ${path}`)),
    ...paths.length > MOST_OUTSIDE ? [`${what}: more, in the JSON report`] : [],
  ];
  return [
    ["isolation", report.isolation_reason && `in place, since ${report.isolation_reason}`],
    [
      "outside",
      ...listing(report.restored_outside_state, "put back"),
      ...listing(report.created_outside_state, "new, and left"),
    ],
  ];
}

function refusalRows({ message = "", next_step }: Report): Row[] {
  return [["cause", ...messageLines(message)], ["next step", next_step]];
}

function passRows(report: Report): Row[] {
  return [
    ["model", report.persistence],
    ["files", report.l0],
    ["marker", report.l1 !== "no marker configured" && report.l1],
    ["check", report.checker !== "none configured" && report.checker],
    ["depth 2", report.second_crashes],
    ["witness", report.oracle],
    ["assumed", report.apparatus && some(report.apparatus, 5)],
    notTestedRow(report),
  ];
}

function notTestedRow({ not_tested }: Report): Row {
  return [
    "not tested",
    not_tested.filter((item) => !item.includes(":")).join(", "),
    ...not_tested.filter((item) => item.includes(":")),
  ];
}

function failureRows(report: Report, exhibit: Exhibit, showsSource: boolean): Row[] {
  const { checker_earliest: ofCheck, suggested_scratch: scratch } = report, { recovery } = exhibit;
  const site = siteOf(exhibit), fault = faultOf(exhibit), windows = windowsOf(report, fault);
  const strike = strikePhrase(exhibit, report.state), second = secondCrashOf(exhibit);
  const omitted = report.faults?.find((one) => one.fault === fault)?.windows_omitted;
  const alsoCheck = exhibit.violation !== "checker" && ofCheck?.crash_point === exhibit.crash_point &&
    faultOf(ofCheck) === fault;
  return [
    ["fault", strike ?? (listedFaults(report).length > 0 && wordsOf(exhibit).event)],
    ...reactionsOf(exhibit),
    ["problem", { text: exhibit.observed, style: "bold" }],
    ["impact", !isLossOfOldBytes(exhibit) && impactPhrase(exhibit)],
    ["expected", exhibit.violation !== "checker" && exhibit.expected],
    ["check", alsoCheck && `fails there too${exhibit.check_last_line ? `: ${exhibit.check_last_line}` : ""}`],
    ["when", ...timelineLines(exhibit, report.state)],
    ["lost", ...lossPhrases(exhibit, report.state)],
    ...second
      ? [["then", SECOND_CRASH, ...timelineLines(second, report.state)], [
        "lost",
        ...lossPhrases(second, report.state),
      ]] satisfies Row[]
      : [],
    whereRow(site, report.command_cwd, showsSource),
    ["damage", ...damageLines(exhibit)],
    ["pattern", exhibit.pattern],
    ["fix", exhibit.advice],
    ["recipe", literal(explainCommand(exhibit.pattern, site))],
    ["model", !isInjected(fault) && report.persistence],
    ["proof", proofPhrase(exhibit)],
    ["recovery", recovery && `${recovery.result}, in ${recovery.seconds} s. ${recovery.detail}`],
    ["windows", ...windowLines(windows.filter(({ impact }) => impact === exhibit.impact), exhibit)],
    [
      "also",
      ...otherImpactLines(windows.filter(({ impact }) => impact !== exhibit.impact)),
      !!omitted && `${count(omitted, "more window")}, which the report does not list`,
    ],
    [
      "check",
      ofCheck && !alsoCheck && exhibit.violation !== "checker" &&
      `${firstCheckFailure(ofCheck, exhibit)}. ${ofCheck.observed}`,
    ],
    [
      "check",
      scratch &&
      `${onlyBuiltInPhrase(report)}. If the program copes with that by design, add:`,
      scratch && literal(`scratch = ${JSON.stringify(scratch).replaceAll('","', '", "')}`),
    ],
  ];
}

/** The damage then says all that the impact would. */
function isLossOfOldBytes({ impact, subject, paths }: Exhibit): boolean {
  return impact === "data_loss" &&
    paths.some(({ path, old_bytes_survive }) => path === subject && old_bytes_survive === false);
}

function damageLines(exhibit: Exhibit): string[] {
  const { paths, paths_omitted = 0, subject } = exhibit, [clean, left] = wordsOf(exhibit).sizes;
  const damaged = paths.filter((path) => path.damaged);
  const differs = ({ crashed, after, before }: AffectedPath): boolean =>
    sizePhrase(crashed) !== sizePhrase(after) || sizePhrase(crashed) !== sizePhrase(before);
  const shown = damaged.length ? damaged : paths.filter(differs).concat(paths.filter((path) => !differs(path)));
  const hidden = shown.length - MOST_DAMAGED + (shown.length === paths.length ? paths_omitted : 0);
  return [
    ...shown.slice(0, MOST_DAMAGED).flatMap((path) => {
      const sizes = `${path.path}: before ${sizePhrase(path.before)}, ${clean} ${sizePhrase(path.after)}, ${left} ${
        sizePhrase(path.crashed)
      }`;
      const isLost = path.path === subject && isLossOfOldBytes(exhibit);
      const fate = [survivalPhrase(path), path.new_bytes_at && `the new bytes are in ${path.new_bytes_at}`].filter(
        Boolean,
      ).join("; ");
      return path.damaged && fate ? [sizes, `${isLost ? "DATA LOSS: " : ""}${fate}`] : [sizes];
    }),
    ...hidden > 0 ? [`and ${count(hidden, "more path")}`] : [],
  ];
}

/** Windows with one subject and rule share a line. */
function windowLines(windows: ReportedWindow[], exhibit: Exhibit): string[] {
  // The mark of an injected fault names one point, and not its window.
  const { crash_point, injected } = exhibit, shownLast = injected ? crash_point : windows[0]?.last;
  const saysNothingNew = windows.every(({ first, last }) => first === crash_point && last === shownLast) &&
    windows.filter(({ violation }) => violation !== "checker").length <= 1 &&
    new Set(windows.map(({ first_store }) => first_store)).size <= 1;
  if (saysNothingNew) return [];
  const groups = groupBy(windows, windowPhrase);
  const lines = [...groups].slice(0, MOST_WINDOW_GROUPS).map(([phrase, group]) => {
    const ranges = group.map(rangePhrase);
    return `${phrase} at ${wordsOf(exhibit).point}${ranges.length > 1 || ranges[0].includes("-") ? "s" : ""} ${
      some(ranges, 6)
    }`;
  });
  return groups.size > lines.length
    ? [...lines, `and ${groups.size - lines.length} more: see --json or --html`]
    : lines;
}

function rangePhrase({ first, last, first_store: from, last_store: to }: ReportedWindow): string {
  if (first !== last) return `${first}-${last}`;
  return !from
    ? `${first}`
    : `${first} (${from === to ? `store ${from}` : to ? `stores ${from} to ${to}` : `from store ${from}`})`;
}

/** A line for each impact, the worst first. */
function otherImpactLines(windows: ReportedWindow[]): string[] {
  return IMPACTS.toReversed().flatMap((impact) => {
    const phrases = [...new Set(windows.filter((window) => window.impact === impact).map(windowPhrase))];
    return phrases.length ? `${impactWord(impact)}: ${some(phrases)}` : [];
  });
}

function commandRows({ command_exit_code: code, command_signal: signal }: Report): Row[] {
  return [[
    "command",
    signal ? `was killed by ${signalName(signal)}` : code !== undefined && `exited with status ${code}`,
  ]];
}

function nextRows(report: Report): Row[] {
  const row = (label: string, text: string | undefined): Row => [label, text && text !== "-" && literal(text)];
  if (report.verdict !== "FAIL") return [row("define", report.saved_define), row("explore", report.explore)];
  const ofCheck = report.checker_earliest;
  return [
    row("crash state", report.crash_state),
    row("saved case", report.saved_case),
    row("case", report.case === "(not saved)" ? undefined : report.case),
    row("check case", ofCheck?.case === report.case ? undefined : ofCheck?.case),
    row("replay", report.replay),
    otherCasesRow(report),
    row("define", report.saved_define),
    row("explore", report.explore),
  ];
}

/** The command that replays each failing fault besides the one that leads. */
export function otherCasesRow(report: Report): Row {
  const lines = otherFailures(report).map(({ fault, finding }) =>
    finding!.replay !== "-" && literal(`${fault}: ${finding!.replay}`)
  );
  return ["other cases", ...lines];
}
