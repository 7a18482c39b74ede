// Where the check is the only judge, a file that it does not read is judged by nothing.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import { corruptedAt } from "../../state/probe.ts";
import { count, some } from "../../support/words.ts";

const MOST_FILES = 20;

/**
 * Corrupts each touched file alone: in the final state, or in the starting state where the operation removes it.
 * Returns the lines for `not_tested`.
 */
export async function unnoticedCorruptions(
  { start, final }: Journal,
  touched: ReadonlySet<Bytes>,
  passesOn: (world: Tree, isFinal: boolean) => Promise<boolean>,
): Promise<string[]> {
  const isIn = (tree: Tree, path: Bytes): boolean => tree.lookup(path)?.kind === "file";
  // A file that is there before and after has the most to lose.
  const rank = (path: Bytes): number => +isIn(start, path) + 2 * +isIn(final, path);
  const files = [...touched].filter(rank).sort().sort((a, b) => rank(b) - rank(a));
  const unnoticed: Bytes[] = [], foreign: Bytes[] = [];
  for (const path of files.slice(0, MOST_FILES)) {
    const world = corruptedAt(isIn(final, path) ? final : start, path);
    if (!world) foreign.push(path);
    else if (await passesOn(world, isIn(final, path))) unnoticed.push(path);
  }
  const naming = (what: string, paths: Bytes[], shown?: number): string[] =>
    paths.length ? [`${what}: ${some(paths.map(toText), shown)}`] : [];
  return [
    ...naming("files whose corruption the check does not notice", unnoticed, MOST_FILES),
    ...naming("whether the check notices damage to another user's files", foreign),
    ...naming(
      `whether the check notices damage to the rest, since only ${MOST_FILES} of the ${
        count(files.length, "touched file")
      } were corrupted alone`,
      files.slice(MOST_FILES),
    ),
  ];
}
