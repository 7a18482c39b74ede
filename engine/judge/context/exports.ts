// Finds the sources whose successor lies outside the state. No world holds that, and any outside file could be a mere
// note of progress, so it counts only with evidence: it has the source's very bytes, or is an archive made since.
import type { Bytes } from "../../../ffi/bytes.ts";
import { tolerating } from "../../../ffi/errno.ts";
import { BY_PATH, closing, Open, open, statOpen } from "../../../ffi/files.ts";
import { WorldCursor } from "../../journal/cursor.ts";
import type { Moment, OutsideFile, Recording } from "../../journal/journal.ts";
import { sameBytes } from "../../journal/tree/compare.ts";
import type { Content } from "../../journal/tree/content.ts";
import { contentOfFile } from "../../state/disk/stores.ts";
import { groupBy } from "../../support/maps.ts";
import { baseName } from "../../support/paths.ts";

const OF_MANY = /\.(tar(\.\w+)?|t[gbx]z2?|zip|7z)$/, OF_ONE = /\.(gz|zst|xz|bz2|lz4|br|age|gpg)$/;
/** Of the files with the right size, only so many are compared. */
const MOST_COMPARED = 32;

export interface Exporting {
  touched: ReadonlySet<Bytes>;
  /** Whether the fault can take back what was written and not synced. */
  losesWrites?: boolean;
  isInCache(path: Bytes): boolean;
}

/** For each source that was still there when its successor was complete, that successor. The disk is as the run left it. */
export function exportsOf(recording: Recording, { touched, losesWrites, isInCache }: Exporting): Map<Bytes, Bytes> {
  const { start, final, firstReads, outsideFiles = [] } = recording, exports = new Map<Bytes, Bytes>();
  const sources = [...outsideFiles.length ? touched : []].filter((path) =>
    firstReads?.has(start.lookup(path)?.id ?? -1) && !final.lookup(path)
  );
  if (!sources.length) return exports;
  const completionOf = ({ filled, synced }: OutsideFile): Moment | undefined => losesWrites ? synced : filled;
  const files = outsideFiles.filter((file) => completionOf(file) && !isInCache(file.path));
  const bySize = groupBy(files, ({ size }) => size), ofMany = files.filter(({ path }) => OF_MANY.test(path));
  const byName = groupBy(files, ({ path }) => baseName(path).replace(OF_ONE, ""));
  for (const [source, changed] of firstChangesOf(sources, recording)) {
    const { id, content } = start.lookup(source)!, namesakes = byName.get(baseName(source)) ?? [];
    const isInTime = (file: OutsideFile): boolean => completionOf(file)!.point < changed;
    const isArchive = (file: OutsideFile): boolean => isInTime(file) && file.filled.order > firstReads!.get(id)!.order;
    const successor = [...namesakes, ...bySize.get(content.size)?.slice(0, MOST_COMPARED) ?? []]
      .find((file) => isInTime(file) && file.size === content.size && holds(file.path, content)) ??
      namesakes.find((file) => OF_ONE.test(file.path) && isArchive(file)) ?? ofMany.find(isArchive);
    if (successor) exports.set(source, successor.path);
  }
  return exports;
}

/** For each path, the first point whose world has it changed. */
function firstChangesOf(paths: Bytes[], recording: Recording): Map<Bytes, number> {
  const cursor = new WorldCursor(recording), unchanged = new Set(paths), points = new Map<Bytes, number>();
  for (let change; unchanged.size && (change = cursor.advance());) {
    for (const path of change.paths) if (unchanged.delete(path)) points.set(path, cursor.point);
  }
  return points;
}

function holds(path: Bytes, content: Content): boolean {
  const compare = (fd: number): boolean => sameBytes(contentOfFile(fd, statOpen(fd)), content);
  return tolerating(() => closing(open(BY_PATH, path, Open.READ), compare)) === true;
}
