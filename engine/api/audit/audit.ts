// `sideeye audit`: every place in a project that rewrites a file unsafely, found through its own tests.
import { fromText } from "../../../ffi/bytes.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { refuseBadOptions } from "../../define/settings.ts";
import { followTests, type TestRun } from "../../record/audit/follow_tests.ts";
import type { Relaying, TerminalSignal } from "../../record/foreground.ts";
import { describeEnding } from "../../process/ending.ts";
import type { Audit } from "../../report/audit_schema.ts";
import { conclusionOf } from "../../report/report.ts";
import { CONTRACT_VERSION, EXIT_CODES } from "../../report/contract.ts";
import { withHooks } from "../../site/runtimes/hooks.ts";
import type { CallSite } from "../../site/schema.ts";
import { cacheTest } from "../../state/caches.ts";
import { inheritedEnvironment, variableOf } from "../../support/environment.ts";
import { relative } from "../../support/paths.ts";
import { realPath, workPath } from "../../support/places.ts";
import { refuseWatchingElsewhere } from "../../support/platform.ts";
import { MOST_REMOVALS } from "../../record/audit/removals.ts";
import { Refusal } from "../../support/refusal.ts";
import { TimeSlicer } from "../../support/time_slicer.ts";
import { count, some } from "../../support/words.ts";
import type { Options } from "../options.ts";
import { Attributor } from "./attribution.ts";
import { Baseline, type BaselineOptions } from "./baseline.ts";
import { judgeGroups } from "./findings.ts";
import { Tally } from "./tally.ts";

export interface AuditOptions
  extends Pick<Options, "powerLoss" | "noHooks" | "environment" | "signal">, BaselineOptions, Relaying {
  /** A file to which the tests print, with an empty stdin, in place of this process's streams. */
  outputPath?: string;
}

type Found = Omit<Audit, "schema" | "contract_version" | "verdict" | "exit_code" | "command" | "project">;

/** The project is the current directory. The tests run for real, with this process's streams. */
export async function audit(command: string[], options: AuditOptions = {}): Promise<Audit> {
  const project = realPath(Deno.cwd());
  let found: Found = { findings: [], safe_sites: [], dropped: { in_tests: 0, outside_project: 0 }, not_tested: [] };
  const documentOf = ({ verdict, ...conclusion }: Pick<Audit, "verdict"> & Partial<Audit>): Audit =>
    JSON.parse(JSON.stringify({
      ...{ schema: "sideeye/audit", contract_version: CONTRACT_VERSION, verdict, exit_code: EXIT_CODES[verdict] },
      ...{ command, project, persistence_model: options.powerLoss, ...found, ...conclusion },
    }));
  try {
    refuseWatchingElsewhere(undefined, "sideeye audit");
    refuseBadOptions(options);
    const baseline = Baseline.open(project, options);
    let interruption: TerminalSignal | undefined;
    const { run, tally } = await withHelper(async (parts) => {
      const own = inheritedEnvironment(options.environment),
        environment = options.noHooks ? own : await withHooks(own, parts, "files");
      const temporary = fromText(realPath(Deno.env.get("TMPDIR") || "/tmp"));
      const isCacheTo = [fromText(project), temporary].map((place) => cacheTest(own, place));
      const tally = new Tally(
        fromText(project),
        new Attributor(project),
        (path) => isCacheTo.every((test) => test(path)),
      );
      const run = await followTests({
        argv: options.outputPath === undefined
          ? command
          : ["/bin/sh", "-c", 'exec "$@" < /dev/null >> "$0" 2>&1', options.outputPath, ...command],
        signal: options.signal,
        environment,
        noHooks: options.noHooks,
        keeperPath: parts.keeper,
        listener: tally,
        onStarted: (relay) => options.onStarted?.((signal) => relay(interruption = signal)),
      });
      found = { ...found, command_exit_code: run.ending.code, command_signal: run.ending.signal };
      await tally.catchUp(true);
      const around = {
        onDisk: (path: string) => path,
        chosen: [fromText(project), temporary],
        cacheHome: variableOf(own, "XDG_CACHE_HOME"),
        ...{ work: workPath(undefined), slicer: new TimeSlicer() },
      };
      const { unproved, ...judged } = await judgeGroups(tally.groups.values(), options, around);
      found = { ...accountOf(run, tally, options), ...judged };
      if (unproved.length) found.not_tested.push(unprovedPhrase(unproved, project));
      return { run, tally };
    });
    // A Ctrl-C that ended the tests may still be waiting for its listener.
    await new Promise((resolve) => setTimeout(resolve));
    const cut = cutShort(run, interruption), hasReplaced = found.findings.length + found.safe_sites.length > 0;
    const refusal = cut ??
      (run.hasForgottenRemovals ? tooManyRemovals() : hasReplaced ? undefined : nothingReplaced(run, tally, options));
    if (baseline && options.updateBaseline && !refusal) {
      const doubt = whyLessWasReached(run, options);
      found = { ...found, ...baseline.update(found.findings, { removesStale: !doubt }) };
      if (found.baseline!.stale.length) found = warned(found, `The stale entries were kept, since ${doubt}`);
    } else if (baseline) {
      found = { ...found, ...baseline.compare(found.findings) };
      if (options.updateBaseline) found = warned(found, "The baseline was not written");
    }
    if (found.findings.length) return documentOf({ verdict: "FAIL", ...cut && warned(found, cut.message) });
    if (refusal) throw refusal;
    return documentOf({ verdict: "PASS" });
  } catch (error) {
    const { verdict, unknown_reason, setup_error_reason, message, next_step } = conclusionOf(error);
    return documentOf({ verdict, unknown_reason, setup_error_reason, message, next_step });
  }
}

function accountOf(
  run: TestRun,
  { dropped, strangers, testFiles }: Tally,
  { powerLoss }: AuditOptions,
): Omit<Found, "findings" | "safe_sites"> {
  const { ending, unfollowed, survivors } = run;
  return {
    ...{ command_exit_code: ending.code, command_signal: ending.signal, dropped },
    not_followed: unfollowed.size ? Array.from(unfollowed, ([process, cause]) => ({ process, cause })) : undefined,
    not_tested: [
      "code that the tests did not reach, or reached only to create a file or to rebuild a whole directory",
      "agreement between files, appends, SQLite databases, stores through mappings, and files that a writer still has open",
      ...powerLoss ? [] : ["power loss: a rename with no sync counts as safe (add --power-loss posix)"],
      "a full disk, errors, signals and races: explore a command with --fault all",
      ...testFiles.size ? [`what is rewritten by files taken for tests: ${some([...testFiles].sort(), 8)}`] : [],
      ...strangers.size
        ? [
          `${count(dropped.outside_project, "unsafe replacement")} with no frame in the project: in ${
            some([...strangers].sort())
          }`,
        ]
        : [],
      ...run.wasIoUringDenied ? ["io_uring: io_uring_setup got ENOSYS, so the program used ordinary calls"] : [],
    ],
    warnings: survivors.length
      ? [`The command left processes running, which were killed: ${some(survivors)}`]
      : undefined,
  };
}

function unprovedPhrase(sites: CallSite[], project: string): string {
  const places = sites.map(({ file, module = "", line }) =>
    relative(project, file ?? module) + (line ? `:${line}` : "")
  );
  return `writing over a file and then cutting it, which is unsafe once the new content is shorter: ${
    some([...new Set(places)], 5)
  } (test that)`;
}

function warned(found: Found, warning: string): Found {
  return { ...found, warnings: [...found.warnings ?? [], warning] };
}

/** A test runner may catch Ctrl-C, and exit with a status of its own. */
function cutShort({ ending }: TestRun, interruption?: TerminalSignal): Refusal | undefined {
  if (ending.signal === undefined && !interruption) return undefined;
  const how = ending.signal === undefined ? `was interrupted by ${interruption}` : describeEnding(ending);
  return new Refusal("recording_run_failed", `The command ${how}, so some tests did not run`, "Let it run to its end.");
}

/** Why a finding may be absent without having been mended. */
function whyLessWasReached({ ending, unfollowed }: TestRun, { noHooks }: AuditOptions): string | undefined {
  if (ending.code !== 0) return `the command ${describeEnding(ending)}, and may have reached less`;
  if (unfollowed.size) return "a process was not followed";
  return noHooks ? "--no-hooks leaves some calls without a place" : undefined;
}

function nothingReplaced({ ending }: TestRun, { dropped }: Tally, { noHooks }: AuditOptions): Refusal {
  const nextStep = ending.code !== 0
    ? `The command ${describeEnding(ending)}. Check that the tests ran.`
    : noHooks
    ? "Without hooks, no call in Python, Node or Ruby has a place in the project. Drop --no-hooks."
    : dropped.outside_project > 0
    ? "Run it from the project's top directory, on the source there and not on an installed copy (pip install -e), and with debug info. " +
      "Or add a test that saves the same file twice."
    : "Add a test that saves the same file twice. If the runner caches results, turn that off (go test -count=1).";
  return new Refusal(
    "nothing_could_fail",
    "In these tests the project's own code replaced no file that was already there, so nothing could fail",
    nextStep,
  );
}

function tooManyRemovals(): Refusal {
  return new Refusal(
    "budget_exhausted",
    `The tests removed more than ${
      count(MOST_REMOVALS, "file")
    } from directories that stayed, too many to see which came back`,
    "Audit the tests in several smaller runs.",
  );
}
