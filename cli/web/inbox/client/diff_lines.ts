// Splits git's patch into files and numbered lines.

export interface DiffLine {
  kind: "added" | "removed" | "same" | "note";
  text: string;
  /** In the new file, or for a removed line in the old. */
  number?: number;
}

export interface DiffFile {
  name: string;
  lines: DiffLine[];
}

export function diffFiles(patch: string): DiffFile[] {
  const files: DiffFile[] = [];
  let part: "head" | "hunk" = "head", old = 0, now = 0;
  for (const text of patch.replace(/\n$/, "").split("\n")) {
    const names = /^diff --git (.*)/.exec(text)?.[1], hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (names || !files.length) files.push({ name: names?.replace(/^a\/(.*) b\/\1$/, "$1") ?? "", lines: [] });
    const { lines } = files.at(-1)!;
    if (names) part = "head";
    else if (hunk) {
      [part, old, now] = ["hunk", Number(hunk[1]), Number(hunk[2])];
      lines.push({ kind: "note", text });
    } else if (part === "head") {
      // Modes and renames are changes too. These three only repeat the name, and only before the first hunk.
      if (!/^(index|---|\+\+\+) /.test(text)) lines.push({ kind: "note", text });
    } else {
      if (text[0] === "+") lines.push({ kind: "added", text, number: now++ });
      else if (text[0] === "-") lines.push({ kind: "removed", text, number: old++ });
      else if (text[0] === " ") lines.push({ kind: "same", text, number: (old++, now++) });
      else lines.push({ kind: "note", text });
    }
  }
  return files;
}
