// Runs of consecutive worlds in which one subject breaks one rule.
import type { Bytes } from "../../../ffi/bytes.ts";
import { parentOf } from "../../support/paths.ts";
import { type Rule, RULES } from "./rulebook.ts";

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
}

export type Violation = Omit<Window, "first" | "last">;

export class WindowLog {
  readonly #open = new Map<string, Window>();
  readonly #all: Window[] = [];

  /** From `point` on, whatever `key` stands for has this violation, or none. */
  set(key: string, point: number, violation: Violation | undefined): void {
    const open = this.#open.get(key);
    if (open?.rule === violation?.rule) return;
    if (open) open.last = point - 1;
    this.#open.delete(key);
    if (!violation) return;
    const window = { ...violation, first: point, last: point };
    this.#open.set(key, window);
    this.#all.push(window);
  }

  get openKeys(): string[] {
    return [...this.#open.keys()];
  }

  close(lastPoint: number): Window[] {
    for (const key of this.openKeys) this.set(key, lastPoint + 1, undefined);
    return sortWindows(withoutEchoes(this.#all));
  }
}

/** A missing directory says all that its missing contents would. */
export function withoutEchoes(windows: Window[]): Window[] {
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
export function describeFailure({ rule, outcome, lastLine }: Window): string {
  const command = rule === "stuck" ? "the operation, run again," : "the check";
  return `${command} ${outcome}${lastLine ? ` (${lastLine})` : ""}`;
}
