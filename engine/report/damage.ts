// What a crash did to each path, and whether anything is lost for good.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Finding } from "../faults/model/finding.ts";
import { endsWith, sameBytes, startsWith } from "../journal/tree/compare.ts";
import { diffTrees, holdsAll } from "../journal/tree/diff.ts";
import type { Inode, Tree } from "../journal/tree/tree.ts";
import { groupBy } from "../support/maps.ts";
import { listedPaths } from "./listed.ts";
import type { AffectedPath } from "./schema.ts";

const MOST_PATHS = 100;

type CopyFinder = (wanted: Inode | undefined, mayHoldIt: (path: Bytes) => boolean) => Bytes | undefined;

/** Finds a file's bytes in a world. */
export function copyFinder(world: Tree): CopyFinder {
  let bySize: Map<number, [Bytes, Inode][]> | undefined;
  return (wanted, mayHoldIt) => {
    if (!wanted?.content.size) return undefined;
    bySize ??= groupBy(world.walk(), ([, { content }]) => content.size);
    return bySize.get(wanted.content.size)?.find(([path, { content }]) =>
      mayHoldIt(path) && sameBytes(content, wanted.content)
    )?.[0];
  };
}

/** The damaged paths, and then the others that differ from the start in the crashed or the final state. */
export function affectedPaths(
  { journal: { start, final }, window, builtIn }: Finding,
  crashed: Tree,
  show: (path: Bytes) => string,
): { paths: AffectedPath[]; omitted: number } {
  const damaged = new Set([window, ...builtIn].flatMap(({ subject }) => subject ?? [])), findCopy = copyFinder(crashed);
  const changed = [...diffTrees(start, crashed), ...diffTrees(start, final)].map(({ path }) => path);
  const all = [...new Set([...damaged, ...changed])].filter(Boolean);
  const paths = listedPaths(all, MOST_PATHS).map((path): AffectedPath => {
    const before = start.lookup(path), after = final.lookup(path), found = crashed.lookup(path);
    const isInPlace = before && found?.kind === before.kind && found.target === before.target &&
      [startsWith, endsWith].some((holds) => holds(found.content, before.content));
    const oldAt = isInPlace ? path : findCopy(before, (other) => other !== path) ?? movedTo(before, start, crashed);
    const isNewAlready = found && after && sameBytes(found.content, after.content);
    // A file that lasts holds its own new bytes, which are no rescue for this one's even where they are equal.
    const newAt = isNewAlready ? undefined : findCopy(after, (other) => !final.lookup(other));
    const hadBytes = before && (before.content.size > 0 || before.kind === "directory");
    return {
      path: show(path),
      damaged: damaged.has(path),
      before: describe(before),
      after: describe(after),
      crashed: describe(found),
      old_bytes_survive: hadBytes ? oldAt !== undefined : undefined,
      old_bytes_at: hadBytes && oldAt !== undefined ? show(oldAt) : undefined,
      new_bytes_at: newAt === undefined ? undefined : show(newAt),
    };
  });
  return { paths, omitted: all.length - paths.length };
}

/** A world that was read from the disk has other ids than the start, so there only what a directory holds tells. */
function movedTo(before: Inode | undefined, start: Tree, crashed: Tree): Bytes | undefined {
  if (before?.kind !== "directory") return undefined;
  const [own] = crashed.pathsOf(before.id);
  if (own !== undefined || !before.entries!.size) return own;
  for (const [path, found] of crashed.walk()) if (holdsAll(crashed, found, start, before)) return path;
}

function describe(inode: Inode | undefined): AffectedPath["before"] {
  return { kind: inode?.kind ?? "absent", size: inode?.kind === "file" ? inode.content.size : undefined };
}
