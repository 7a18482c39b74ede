// Small pieces of the sentences that the engine puts in reports.
import { type Bytes, toText } from "../../ffi/bytes.ts";

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // Not toLocaleString, whose first use takes as long as a small exploration.
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ",")} ${amount === 1 ? noun : plural}`;
}

export function quoted(name: Bytes): string {
  return `"${toText(name)}"`;
}

/** Lists the first few of `items`, and counts the rest. */
export function some(items: readonly string[], shown = 3): string {
  const rest = items.length - shown;
  return rest > 0 ? `${items.slice(0, shown).join(", ")} and ${count(rest, "other")}` : items.join(", ");
}

/** At most `most` characters of a text, and a count of those in the middle that are left out. */
export function shortened(text: string, most: number): string {
  const half = Math.floor(most / 2);
  if (text.length <= most) return text;
  return `${text.slice(0, half)}[... ${count(text.length - 2 * half, "character")} ...]${text.slice(-half)}`;
}

/** Spells one argument for a POSIX shell. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

/** The candidate that `word` is most likely a slip for. */
export function nearest(word: string, candidates: readonly string[]): string {
  const cost = (candidate: string): number => {
    const isPart = word.length > 2 && (candidate.includes(word) || word.includes(candidate));
    return editDistance(word.toLowerCase(), candidate) / (isPart ? 3 : 1);
  };
  return candidates.reduce((best, candidate) => cost(candidate) < cost(best) ? candidate : best);
}

/** Levenshtein distance, with a swap of neighbours as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      rows[i][j] = Math.min(
        rows[i - 1][j] + 1,
        rows[i][j - 1] + 1,
        rows[i - 1][j - 1] + +(a[i - 1] !== b[j - 1]),
        swapped ? rows[i - 2][j - 2] + 1 : Infinity,
      );
    }
  }
  return rows[a.length][b.length];
}

/** Spells a path of the journal's trees for the user. */
export type ShowPath = (path: Bytes) => string;

/** One line that names `paths`, or none where there are none. */
export function listing(what: string, paths: Iterable<Bytes>, show: ShowPath, remedy?: string): string[] {
  const names = [...paths].sort().map(show);
  return names.length ? [`${what}: ${some(names)}${remedy ? ` (${remedy})` : ""}`] : [];
}
