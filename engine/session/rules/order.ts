import type { Reference } from "../model/entry.ts";

/** How many of `items`, which are in record order, come before `position` or at it. */
export function countUpTo(items: readonly Reference[], position: number): number {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (items[middle].messageIndex <= position) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function countAfter(items: readonly Reference[] | undefined, position: number): number {
  return items ? items.length - countUpTo(items, position) : 0;
}

export function byPosition(a: Reference, b: Reference): number {
  return a.messageIndex - b.messageIndex;
}
