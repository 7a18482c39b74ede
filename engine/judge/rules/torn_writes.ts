// SIGKILL can end a large write between two pages.
import type { Bytes } from "../../../ffi/bytes.ts";
import { applyNoting, Change } from "../../journal/cursor.ts";
import { effectsOf, type Journal } from "../../journal/journal.ts";
import { endOf, type Extent, sliceOf } from "../../journal/tree/content.ts";
import type { Effect, InodeId } from "../../journal/tree/tree.ts";
import type { Interruptible } from "../../support/time_slicer.ts";
import { Comparisons } from "./comparisons.ts";
import type { Rule, Rulebook } from "./rulebook.ts";
import type { Window } from "./windows.ts";

const PAGE = 4096, MOST_WARNINGS = 10;

export interface TornWrite {
  call: number;
  path: Bytes;
  /** The offset in the file at which the write is cut. */
  cut: number;
  rule: Rule;
}

const firstBoundary = (extent: Extent): number => (Math.floor(extent.at / PAGE) + 1) * PAGE;
const crossesPage = (effect: Effect): boolean =>
  effect.type === "write" && firstBoundary(effect.extent) < endOf(effect.extent);

/** Most runs only append, and are spared the walk through their worlds. */
function overwritesAcrossPages({ start, steps }: Journal): boolean {
  const largestSizes = new Map<InodeId, number>();
  return steps.some((step) =>
    "effects" in step && step.effects.some((effect) => {
      if (effect.type === "name" || effect.type === "attributes" || effect.type === "punch") return false;
      const size = largestSizes.get(effect.inode) ?? start.find(effect.inode)?.content.size ?? 0;
      const reached = effect.type === "write"
        ? endOf(effect.extent)
        : effect.type === "resize"
        ? effect.size
        : effect.content?.size;
      largestSizes.set(effect.inode, Math.max(size, reached ?? 0));
      return effect.type === "write" && effect.extent.at < size && crossesPage(effect);
    })
  );
}

/** For each path outside `skipped`, the first write that breaks it when cut at a page boundary. */
export function* findTornWrites(
  journal: Journal,
  rulebook: Rulebook,
  skipped: ReadonlySet<Bytes>,
): Interruptible<TornWrite[]> {
  if (!overwritesAcrossPages(journal)) return [];
  const world = journal.start.fork(), comparisons = new Comparisons(), found = new Map<Bytes, TornWrite>();
  const apply = (effect: Effect): void => {
    const change = new Change();
    applyNoting(world, effect, change);
    comparisons.note(change);
  };
  let call = 0;
  for (const step of journal.steps) {
    if (step.kind === "call") call++;
    for (const effect of effectsOf([step])) {
      const isTheWrite = step.kind === "call" && step.op === "write" && effect.type === "write";
      if (!isTheWrite || !crossesPage(effect) || effect.extent.at >= world.get(effect.inode).content.size) {
        apply(effect);
        continue;
      }
      const { extent } = effect, end = endOf(extent);
      let paths = world.pathsOf(effect.inode).filter((path) => rulebook.isJudged(path) && !skipped.has(path));
      let done = extent.at;
      for (
        let cut = firstBoundary(extent);
        cut < end && (paths = paths.filter((path) => !found.has(path))).length;
        cut += PAGE
      ) {
        apply({ ...effect, extent: sliceOf(extent, done, cut) });
        done = cut;
        for (const path of paths) {
          const rule = rulebook.judge(path, world, false, comparisons);
          if (rule) found.set(path, { call, path, cut, rule });
        }
      }
      apply({ ...effect, extent: sliceOf(extent, done, end) });
    }
    yield;
  }
  return [...found.values()];
}

/** A path that fails in `windows` already gets no warning. */
export function* tornWriteWarnings(
  journal: Journal,
  rulebook: Rulebook,
  windows: Window[],
  show: (path: Bytes) => string,
): Interruptible<string[]> {
  const torn = yield* findTornWrites(journal, rulebook, new Set(windows.flatMap(({ subject }) => subject ?? [])));
  return torn.slice(0, MOST_WARNINGS).map(({ call, path, cut, rule }) =>
    `Torn write: a kill can land inside call ${call}, which overwrites ${show(path)} across a page boundary. ` +
    `Cut at byte ${cut}, the file is ${rule === "rewritten" ? "without its old content" : "neither old nor new"}.`
  );
}
