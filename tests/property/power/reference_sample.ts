// The spec's six kinds of loss, and a short write without its size, as [cut, lost atoms].
import { withNeeds } from "./reference_rules.ts";
import { atomsUpTo, cutsOf, withDependents } from "./reference_states.ts";

export function referenceSample(reference) {
  const { atoms, events } = reference, losses = [];
  const atomsOf = (event) => atoms.filter((atom) => atom.event === event);
  // Stores to one block, one straight after the other, count as one write that a kill can cut short.
  const isWithinRow = (cut) => {
    const pair = [...atomsOf(cut - 1), ...atomsOf(cut)];
    return events[cut - 1]?.op === "store" && events[cut]?.op === "store" &&
      pair.every(({ inode, block }) => inode === pair[0].inode && block === pair[0].block);
  };
  const lose = (cut, chosen) => {
    const lost = isWithinRow(cut) ? [] : chosen.filter((atom) => atom.pinnedAt > cut);
    losses.push([cut, withDependents(reference, cut, lost)]);
  };
  for (const cut of cutsOf(reference)) {
    const all = atomsUpTo(reference, cut);
    const allBut = (kept) => all.filter((atom) => !withNeeds(kept).has(atom));
    lose(cut, []);
    lose(cut, all);
    lose(cut, allBut(all.filter(({ kind }) => kind === "name" || kind === "truncate")));
    lose(cut, allBut(atomsOf(cut - 1)));
  }
  events.forEach((_, event) => {
    const own = atomsOf(event), data = own.filter(({ kind }) => kind === "data");
    if (!own.length) return;
    const last = cutsOf(reference).findLast((cut) => own.some((atom) => atom.pinnedAt > cut));
    const cutAfterNext = (isWanted) => 1 + events.findIndex((step, at) => at > event && isWanted(step)) || last;
    const cuts = [cutAfterNext(({ sets }) => sets), cutAfterNext(({ op }) => op === "marker" || op === "exit"), last];
    for (const cut of isWithinRow(event) ? [] : cuts) lose(Math.min(cut, last), own);
    for (const part of [data.slice(0, 1), data.slice(-1), data.slice(1), data]) lose(event + 1, part);
    if (data.length <= 2) lose(event + 1, own.filter(({ kind }) => kind === "grow"));
  });
  return losses;
}
