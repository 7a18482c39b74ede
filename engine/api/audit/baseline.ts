// Holds an audit's findings against those that the project has accepted.
import type { Settings } from "../../define/settings.ts";
import { POWER_PATTERNS } from "../../faults/model/patterns.ts";
import type { Audit, AuditFinding, BaselineEntry } from "../../report/audit_schema.ts";
import { below, isWithin, normalize } from "../../support/paths.ts";
import { realPath } from "../../support/places.ts";
import { Refusal } from "../../support/refusal.ts";
import { claimBaseline, readBaseline, writeBaseline } from "./baseline_file.ts";

export interface BaselineOptions extends Pick<Settings, "powerLoss"> {
  /** The file of accepted findings. */
  baseline?: string;
  /** Accept every finding, and write that file. */
  updateBaseline?: boolean;
}

type Compared = Pick<Audit, "findings" | "accepted" | "baseline">;

export class Baseline {
  readonly #path: string;
  readonly #project: string;
  readonly #isOfPowerLoss: boolean;
  readonly #entries: BaselineEntry[];

  /** Refuses a bad one now, before the tests have taken their time. */
  static open(project: string, options: BaselineOptions): Baseline | undefined {
    if (options.baseline !== undefined) return new Baseline(realPath(options.baseline), project, options);
    if (!options.updateBaseline) return undefined;
    throw new Refusal("define_invalid", "--update-baseline needs --baseline", "Add --baseline sideeye-baseline.json.");
  }

  private constructor(path: string, project: string, { updateBaseline, powerLoss }: BaselineOptions) {
    this.#path = path;
    this.#project = project;
    this.#isOfPowerLoss = powerLoss !== undefined;
    this.#entries = updateBaseline ? claimBaseline(path) ?? [] : readBaseline(path);
  }

  compare(all: AuditFinding[]): Compared {
    const known = new Set(this.#entries.map(keyOf));
    const isKnown = (finding: AuditFinding): boolean => known.has(keyOf(entryOf(finding, this.#project)));
    return {
      findings: all.filter((finding) => !isKnown(finding)),
      accepted: all.filter(isKnown),
      baseline: { path: this.#path, stale: this.#staleAmong(this.#entries, all) },
    };
  }

  /** Accepts them all. Only a run that reached all that it could may take a stale entry for a mended one. */
  update(all: AuditFinding[], { removesStale }: { removesStale: boolean }): Compared {
    // Read again, since it may have been edited while the tests ran.
    const path = this.#path, stored = claimBaseline(path), entries = stored ?? [];
    const stale = this.#staleAmong(entries, all), removed = removesStale ? stale : [];
    const added = without(all.map((finding) => entryOf(finding, this.#project)), entries);
    if (!stored || added.length || removed.length) writeBaseline(path, without([...entries, ...added], removed));
    return { findings: [], accepted: all, baseline: { path, stale: without(stale, removed), added, removed } };
  }

  #staleAmong(entries: BaselineEntry[], all: AuditFinding[]): BaselineEntry[] {
    const wasLookedFor = ({ pattern }: BaselineEntry): boolean =>
      this.#isOfPowerLoss || !POWER_PATTERNS.some((other) => other === pattern);
    return without(entries.filter(wasLookedFor), all.map((finding) => entryOf(finding, this.#project)));
  }
}

/** What a finding is known by in any checkout, wherever its line has moved. */
export function entryOf({ call_site: site, pattern }: AuditFinding, project: string): BaselineEntry {
  const path = normalize(site.file ?? site.module ?? site.process);
  // A compiler may have recorded a relative path.
  const inside = path[0] === "/" ? [path, realPath(path)].find((one) => isWithin(one, project)) : undefined;
  return { file: inside === undefined ? path : below(project, inside), function: site.function, pattern };
}

export function keyOf({ file, function: name = "", pattern }: BaselineEntry): string {
  return [normalize(file), name, pattern].join("\0");
}

/** Each once, and sorted as in every locale. */
function without(entries: BaselineEntry[], others: BaselineEntry[]): BaselineEntry[] {
  const byKey = new Map<string, BaselineEntry>();
  for (const entry of entries) byKey.set(keyOf(entry), { ...byKey.get(keyOf(entry)), ...entry });
  for (const other of others) byKey.delete(keyOf(other));
  return [...byKey.keys()].sort().map((key) => byKey.get(key)!);
}
