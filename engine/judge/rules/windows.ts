// Runs of consecutive worlds in which one subject breaks one rule.
import type { Bytes } from "../../../ffi/bytes.ts";
import { getOrMake } from "../../support/maps.ts";
import { parentOf } from "../../support/paths.ts";
import { type Rule, RULES } from "./rulebook.ts";

export const SURVIVALS = ["copy", "whole version", "old content"] as const;

export interface Window {
  first: number;
  last: number;
  rule: Rule;
  /** State-relative. A check's failure has none. */
  subject?: Bytes;
  /** What the check, the repeated operation or the subject did at `first`, as the end of a sentence. */
  outcome?: string;
  /** The last line that it printed. */
  lastLine?: string;
  /** Whether the claim of success that it breaks is the exit, under the invariant `durable`. */
  isAfterExit?: boolean;
  /** Whether it is a marker other than the last, which promises only what the files held then. */
  isAfterEarlierMarker?: boolean;
  /**
   * What is left of the subject in all these worlds: its old or new content in another file, or a whole version; or,
   * where the new content was promised, the old.
   */
  survives?: typeof SURVIVALS[number];
  /** Where it has only early worlds of one point, which of them is the first. See {@link WorldCursor}. */
  early?: number;
  /** Whether a change of mode ends it before the call of `last`. */
  endsEarly?: boolean;
}

type Edges = Pick<Window, "early" | "endsEarly">;

export type Violation = Omit<Window, "first" | "last" | keyof Edges>;

/** Joins failing worlds into windows. They may come in any order, and several to a point. */
export class WindowLog {
  readonly #pieces = new Map<string, Window[]>();
  /** A violation lasts through many worlds as one object. */
  readonly #piecesOf = new WeakMap<Violation, Window[]>();

  add(violation: Violation, first: number, last = first, edges?: Edges): void {
    let pieces = this.#piecesOf.get(violation);
    if (!pieces) {
      pieces = getOrMake(this.#pieces, `${violation.rule} ${violation.isAfterExit} ${violation.subject}`, () => []);
      this.#piecesOf.set(violation, pieces);
    }
    extend(pieces, { ...violation, first, last, ...edges });
  }

  /** Sorted. */
  windows(): Window[] {
    return sortWindows(withoutEchoes([...this.#pieces.values()].flatMap((pieces) => {
      const joined: Window[] = [];
      for (const piece of pieces.toSorted((a, b) => a.first - b.first)) extend(joined, { ...piece });
      return joined;
    })));
  }
}

/** Where the last copy goes, a new window starts. */
function extend(pieces: Window[], next: Window): void {
  const latest = pieces.at(-1);
  const follows = latest && latest.first <= next.first && next.first <= latest.last + 1;
  if (!follows || (next.first > latest.last && latest.survives && !next.survives)) return void pieces.push(next);
  if (latest.survives !== next.survives) {
    latest.survives &&= next.survives &&
      ([latest.survives, next.survives].includes("old content") ? "old content" : "copy");
  }
  if (next.first === latest.first && next.early === undefined) latest.early = undefined;
  if (next.last >= latest.last) latest.endsEarly = next.endsEarly && (next.last > latest.last || latest.endsEarly);
  latest.last = Math.max(latest.last, next.last);
}

/** A missing directory says all that its missing contents would. */
function withoutEchoes(windows: Window[]): Window[] {
  const keyOf = (path: Bytes, { first, last }: Window): string => `${first}-${last}:${path}`;
  const missing = new Set(
    windows.filter(({ rule }) => rule === "missing").map((window) => keyOf(window.subject!, window)),
  );
  return windows.filter((window) =>
    window.rule !== "missing" || !missing.has(keyOf(parentOf(window.subject!), window))
  );
}

export function sortWindows(windows: Window[]): Window[] {
  const rank = ({ rule }: Window): number => Math.max(RULES.indexOf(rule), RULES.indexOf("hybrid"));
  return windows.sort((a, b) =>
    a.first - b.first || rank(a) - rank(b) || ((a.subject ?? "") < (b.subject ?? "") ? -1 : 1)
  );
}

export function covers({ first, last }: Window, point: number): boolean {
  return first <= point && point <= last;
}

/** How many worlds lie in at least one of `windows`, which are sorted. */
export function countWorlds(windows: readonly Window[]): number {
  let total = 0, reached = 0;
  for (const { first, last } of windows) {
    total += Math.max(0, last - Math.max(first - 1, reached));
    reached = Math.max(reached, last);
  }
  return total;
}

/** For a check's failure or a stuck run, as part of a sentence. */
export function describeFailure({ rule, outcome, lastLine }: Violation): string {
  const command = rule === "stuck" ? "the operation, run again," : rule === "hang" ? "the operation" : "the check";
  return `${command} ${outcome}${lastLine ? ` (${lastLine})` : ""}`;
}
