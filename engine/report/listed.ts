// How much of a long list a report holds. docs/reference/limits.md states these bounds.
import { isBuiltIn } from "../judge/rules/rulebook.ts";
import { covers, type Window } from "../judge/rules/windows.ts";
import type { Finding } from "../faults/model/finding.ts";
import type { Failure } from "../verdict/overall.ts";
import { MOST_LISTED_PATHS } from "./contract.ts";

/** A path in the state can be 128 KiB long, so a bound on their number is not enough. */
const MOST_CHARACTERS = 250_000;

/** The first of `items`, and at least one. `pathOf` gives the path that an item is listed with. */
export function firstThatFit<Item>(
  items: Iterable<Item>,
  pathOf: (item: Item) => string,
  most = MOST_LISTED_PATHS,
): Item[] {
  const listed: Item[] = [];
  let room = MOST_CHARACTERS;
  for (const item of items) {
    room -= pathOf(item).length;
    if (listed.length && (listed.length >= most || room < 0)) break;
    listed.push(item);
  }
  return listed;
}

export function listedPaths(paths: Iterable<string>, most?: number): string[] {
  return firstThatFit(paths, (path) => path, most);
}

/** A fault's windows as the report lists them, in their order. */
export function listedWindows(failure: Failure): Window[] {
  const { windows } = failure.judgement!, subjectOf = ({ subject = "" }: Window): string => subject;
  const earliest = firstThatFit(windows, subjectOf);
  return earliest.length === windows.length ? windows : chosenWindows(failure, windows, earliest.length);
}

/**
 * About `most` of a fault's `windows`, in their order. Those of its findings, the first of each kind and the last are
 * always among them, and the earliest take the room that is left.
 */
export function chosenWindows(failure: Failure, windows: Window[], most: number): Window[] {
  if (windows.length <= most) return windows;
  const kinds = new Map<string, Window>();
  for (const window of windows) {
    // Assessing a check's failure takes a pass over all the windows.
    const kind = `${window.rule} ${isBuiltIn(window.rule) && failure.assess(window).impact}`;
    if (!kinds.has(kind)) kinds.set(kind, window);
  }
  const chosen = new Set([...findingsByWindow(failure, windows).keys(), ...kinds.values(), windows.at(-1)!]);
  for (let index = 0; chosen.size < most; index++) chosen.add(windows[index]);
  return windows.filter((window) => chosen.has(window));
}

/** The findings that are reported, each under the one of `windows` in which it lies. */
export function findingsByWindow({ earliest, ofCheck, worst }: Failure, windows: Window[]): Map<Window, Finding> {
  const found = new Map<Window, Finding>();
  for (const { finding } of [ofCheck, earliest, worst].filter((one) => one !== undefined)) {
    const { window: own, point } = finding;
    const window = windows.includes(own)
      ? own
      : windows.find((other) => other.rule === own.rule && other.subject === own.subject && covers(other, point));
    if (window) found.set(window, finding);
  }
  return found;
}
