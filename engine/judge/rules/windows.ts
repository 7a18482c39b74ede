// Runs of consecutive worlds in which one subject breaks one rule.
import type { Bytes } from "../../../ffi/bytes.ts";
import type { Position } from "../../journal/cursor.ts";
import { getOrMake } from "../../support/maps.ts";
import { parentOf } from "../../support/paths.ts";
import { type Rule, RULES } from "./rulebook.ts";

export const SURVIVALS = ["copy", "whole version", "old content", "old bytes within", "by turns"] as const;

export interface Window {
  first: number;
  last: number;
  rule: Rule;
  /** State-relative. A check's failure has none. */
  subject?: Bytes;
  /** What the check, the repeated operation or the subject did at `first`, as the end of a sentence. */
  outcome?: string;
  /** The subject's size at `first`, where it is a file there. */
  size?: number;
  /** The last line that it printed. */
  lastLine?: string;
  /** Whether the claim of success that it breaks is the exit, under the invariant `durable`. */
  isAfterExit?: boolean;
  /** Whether it is a marker other than the last, which promises only what the files held then. */
  isAfterEarlierMarker?: boolean;
  /**
   * What is left of the subject in all these worlds: its old or new content in another file, a whole version, or its
   * old bytes beside others; one of these in some worlds and another in the rest; or, where the new content was
   * promised, the old.
   */
  survives?: typeof SURVIVALS[number];
  /** Where it starts with an early world for which the point's own cannot stand, which. See {@link WorldCursor}. */
  early?: number;
  /** Whether a store or a change of mode ends it before the call of `last`. */
  endsEarly?: boolean;
  /** Its first and its last world, in a journal that has stores. */
  span?: [Position, Position];
}

type Edges = Pick<Window, "early" | "endsEarly" | "span">;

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
      for (const piece of pieces.toSorted((a, b) => startOf(a) - startOf(b))) extend(joined, { ...piece });
      return joined;
    })));
  }
}

export function edgesOf(early: number | undefined, position: Position | undefined): Edges {
  return { early, endsEarly: early !== undefined, ...position && { span: [position, position] } };
}

/** Counted in worlds, which without stores are the points. */
export function startOf({ first, span }: Window): number {
  return span?.[0].ordinal ?? first;
}

export function endOf({ last, span }: Window): number {
  return span?.[1].ordinal ?? last;
}

/** Where the last copy goes, a new window starts. */
function extend(pieces: Window[], next: Window): void {
  const latest = pieces.at(-1), start = startOf(next);
  const follows = latest && startOf(latest) <= start && start <= endOf(latest) + 1;
  if (!follows || (start > endOf(latest) && latest.survives && !next.survives)) return void pieces.push(next);
  if (latest.survives !== next.survives) {
    latest.survives &&= next.survives &&
      ([latest.survives, next.survives].includes("old content") ? "old content" : "by turns");
  }
  if (start === startOf(latest) && next.early === undefined) latest.early = undefined;
  if (endOf(next) < endOf(latest)) return;
  latest.endsEarly = next.endsEarly && (endOf(next) > endOf(latest) || latest.endsEarly);
  latest.last = next.last;
  latest.span &&= [latest.span[0], next.span![1]];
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
    a.first - b.first || (a.span && b.span ? startOf(a) - startOf(b) : 0) || rank(a) - rank(b) ||
    ((a.subject ?? "") < (b.subject ?? "") ? -1 : 1)
  );
}

export function covers({ first, last }: Window, point: number): boolean {
  return first <= point && point <= last;
}

/** How many worlds lie in at least one of `windows`, which are sorted. */
export function countWorlds(windows: readonly Window[]): number {
  let total = 0, reached = 0;
  for (const window of windows) {
    const first = startOf(window), last = endOf(window);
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
