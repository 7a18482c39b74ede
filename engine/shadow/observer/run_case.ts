// A case for what `sideeye run` found, from the define that it saved. The command is not run again for it.
import type { Define } from "../../define/define.ts";
import { caseVersionOf } from "../../report/cases/versions.ts";
import type { Case } from "../../report/cases/schema.ts";
import { storeDefine } from "../../report/cases/stored_define.ts";
import { CONTRACT_VERSION } from "../../report/contract.ts";
import type { Exhibit, Report } from "../../report/schema.ts";
import { orUndefined } from "../../support/fallible.ts";
import { below, dirname, isWithin, resolve } from "../../support/paths.ts";
import { lstatIfPresent } from "../../support/places.ts";
import { shellWord } from "../../support/words.ts";

/** Whether `run` saved it in its work directory, where each run has a new one. */
export function isTemporary({ configPath }: Define): boolean {
  return /\/defines\/run-[0-9a-f]+\/sideeye\.toml$/.test(configPath ?? "");
}

/** The directories of which a define that `run` saved makes its state a copy. */
export function originsOfState(define: Define): string[] {
  return isTemporary(define) || (define.setup && isWithin(define.cwd, define.state)) ? define.protect : [];
}

/** Whether a define that `run` saved holds the old bytes of the file at `path`. */
export function isPutBack(define: Define, path: string): boolean {
  const [origin] = define.protect;
  if (!origin || !define.configPath || !isWithin(path, origin)) return false;
  const name = below(origin, path), directory = dirname(define.configPath);
  if (isTemporary(define)) return lstatIfPresent(`${directory}/old/${name}`) !== undefined;
  const setup = orUndefined(() => Deno.readTextFileSync(`${directory}/setup.sh`)) ?? "";
  return setup.includes(`\nfile ${shellWord(`./${name}`)} `);
}

export function caseOfRun(report: Report, exhibit: Exhibit, define: Define): Case {
  const [origin] = define.protect, { crash_point: k, violation, subject, timeline } = exhibit;
  const inState = (path: string): string => {
    const absolute = resolve(report.state!, path);
    return origin && isWithin(absolute, origin) ? below(origin, absolute) || "." : path;
  };
  const calls = timeline.map((call) => ({ ...call, path: inState(call.path), to: call.to && inState(call.to) }));
  const earlier = calls.filter(({ number, op }) => number < k && op !== "store"), opener = earlier.at(-1);
  const onPath = earlier.filter(({ path }) => path === opener?.path).map(({ op }) => op);
  const { persistence_model: power_loss } = report, stored = storeDefine(define);
  return {
    schema: "sideeye/case",
    case_version: caseVersionOf(stored, { power_loss }, violation),
    contract_version: CONTRACT_VERSION,
    define: stored,
    strategy: "journal",
    power_loss,
    fresh_state: false,
    k,
    ops_total: report.crash_points ?? k,
    opened_by: opener && opener.op !== "store"
      ? {
        kind: "call",
        op: opener.op,
        path: opener.path,
        to: opener.to,
        occurrence: onPath.filter((op) => op === opener.op).length,
      }
      : { kind: "start" },
    earlier_calls_on_path: onPath,
    calls,
    violation,
    subject: inState(subject),
    exhibit,
  };
}
