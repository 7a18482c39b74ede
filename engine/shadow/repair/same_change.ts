// Whether the patched operation still does what the original did. Doing nothing passes every exploration.
import { parentOf } from "../../support/paths.ts";
import type { Change, Digest } from "./probe_protocol.ts";
import { hasSteadyWords, idsLost } from "./same_words.ts";

/** A time or a random id changes a size by a few bytes. */
const SLACK_BYTES = 8, SLACK_SHARE = 0.1;

export interface Comparison {
  /** The first one, as a sentence. */
  difference?: string;
  /** A path that differs from run to run and is no text, so that only its size was compared. */
  sizedOnly?: string;
}

/**
 * `again` is a second run of the original, which shows what differs from run to run anyway. A new file, such as a lock,
 * is no difference.
 */
export function compareChanges(original: Change[], patched: Change[], again = original): Comparison {
  const firsts = new Set(original.map(({ path }) => path)), seconds = new Set(again.map(({ path }) => path));
  const inPatched = new Unmatched(patched, firsts), inAgain = new Unmatched(again, firsts);
  let sizedOnly: string | undefined;
  for (const first of original) {
    const { path } = first, isSteady = seconds.has(path);
    // A name that no two runs share is matched by a like one in the same directory.
    const isNear = (other: Change): boolean =>
      !isSteady && (parentOf(other.path) === parentOf(path) || !seconds.has(parentOf(path)));
    const isTwin = (other: Change): boolean =>
      isNear(other) && isLike(other.before, first.before) && isLike(other.after, first.after);
    const second = inAgain.take(path, (other) => isTwin(other) && isEqual(other.after, first.after), isTwin);
    const found = inPatched.take(path, (other) => isTwin(other) && !(second && faultOf(other, first, second)));
    const difference = found ? second && faultOf(found, first, second) : `The operation no longer changes "${path}"`;
    if (difference) return { difference };
    const isComparable = second &&
      (isEqual(first.after, second.after) || [first, second, found!].every(({ after }) => after?.text !== undefined));
    if (!isComparable) sizedOnly ??= path;
  }
  const extra = inPatched.rest.find(({ path, before }) => before && !seconds.has(path));
  return extra ? { difference: `The operation now also changes "${extra.path}"` } : { sizedOnly };
}

/** One run's changes, each of which can stand for just one of the original's. */
class Unmatched {
  readonly #byPath: Map<string, Change>;

  constructor(changes: Change[], readonly originalPaths: ReadonlySet<string>) {
    this.#byPath = new Map(changes.map((change) => [change.path, change]));
  }

  get rest(): Change[] {
    return [...this.#byPath.values()];
  }

  /** The one at `path`, or else one under a name of its own that meets the earliest of the `wishes`. */
  take(path: string, ...wishes: ((change: Change) => boolean)[]): Change | undefined {
    let taken = this.#byPath.get(path);
    for (const wish of wishes) taken ??= this.rest.find((other) => !this.originalPaths.has(other.path) && wish(other));
    if (taken) this.#byPath.delete(taken.path);
    return taken;
  }
}

function faultOf(found: Change, first: Change, second: Change): string | undefined {
  const { path } = first, { after } = found;
  if (!agrees(found.before, first.before, second.before)) return `After setup, "${path}" is not what it was`;
  if (!agrees(after, first.after, second.after, first.before?.text) || losesMoreIds(found, first, second)) {
    return `The operation now leaves something else at "${path}"`;
  }
  if (!after || after.mode === first.after?.mode || after.mode === second.after?.mode) return undefined;
  const [now, was] = [after, first.after ?? second.after].map((digest) => digest!.mode.toString(8).padStart(4, "0"));
  return `The operation now leaves "${path}" with mode ${now}, not ${was}`;
}

function agrees(found: Digest, first: Digest, second: Digest, earlier?: string): boolean {
  if (isEqual(first, second)) return isEqual(found, first);
  if (!isLike(found, first) && !isLike(found, second)) return false;
  if (first?.text === undefined || second?.text === undefined) return true;
  return found?.text === undefined || hasSteadyWords(found.text, [first.text, second.text], earlier);
}

function losesMoreIds(...changes: [found: Change, first: Change, second: Change]): boolean {
  if (changes.some(({ before, after }) => before?.text === undefined || after?.text === undefined)) return false;
  const [found, ...originals] = changes.map(({ before, after }) => idsLost(before!.text!, after!.text!));
  return found > Math.max(...originals);
}

function isEqual(a: Digest, b: Digest): boolean {
  return a?.kind === b?.kind && a?.hash === b?.hash;
}

function isLike(found: Digest, wanted: Digest): boolean {
  if (!found || !wanted) return found === wanted;
  return found.kind === wanted.kind && !found.size === !wanted.size &&
    Math.abs(found.size - wanted.size) <= Math.max(SLACK_BYTES, wanted.size * SLACK_SHARE);
}
