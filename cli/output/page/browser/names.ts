// Cuts long names so that they still differ, whether they share their start, their end or both.

/** For each name, where it parts from the name that is most like it. One with no other is taken to part at its end. */
export function partingsOf(names: string[]): Map<string, number> {
  const sorted = [...new Set(names)].sort();
  const shared = (name: string, other = ""): number => {
    let length = 0;
    while (length < other.length && name[length] === other[length]) length++;
    return length;
  };
  return new Map(sorted.map((name, index) => [
    name,
    sorted.length > 1 ? Math.max(shared(name, sorted[index - 1]), shared(name, sorted[index + 1])) : name.length,
  ]));
}

/** At most `width` characters of a name: its end, and what lies around `parting`. */
export function fitted(name: string, parting: number, width: number): string {
  if (name.length <= width) return name;
  const part = Math.floor((width - 2) / 2), start = Math.max(0, parting - Math.floor(part * 0.6));
  const head = start > name.length - width ? "" : `${start ? "\u2026" : ""}${name.slice(start, start + part)}`;
  // A cut can leave half of a character.
  return `${head}\u2026${name.slice(head.length + 1 - width)}`.replace(/\p{Surrogate}/gu, "");
}
