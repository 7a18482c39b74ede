// Splits git's patch into files and numbered lines.
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { escapeControls } from "../../../support/escape.ts";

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
  // parsePatch drops the function's name that git puts after a hunk's range.
  const headings = patch.split("\n").filter((line) => line.startsWith("@@ "));
  return parsePatch(patch).map((file) => ({
    // It also undoes git's quoting, which kept a name from reordering text.
    name: escapeControls((file.isDelete ? file.oldFileName : file.newFileName)?.replace(/^[ab]\//, "") ?? ""),
    lines: [...modeNotes(file).map(note), ...file.hunks.flatMap((hunk) => [note(headings.shift()!), ...linesOf(hunk)])],
  }));
}

function note(text: string): DiffLine {
  return { kind: "note", text };
}

/** A repair's patch has no renames and no binary files, so modes are all that its headers can change. */
function modeNotes({ isCreate, isDelete, oldMode, newMode }: StructuredPatch): string[] {
  if (isCreate) return [`new file mode ${newMode}`];
  if (isDelete) return [`deleted file mode ${oldMode}`];
  return oldMode === newMode ? [] : [`old mode ${oldMode}`, `new mode ${newMode}`];
}

function linesOf({ lines, oldStart: old, newStart: now }: StructuredPatchHunk): DiffLine[] {
  return lines.map((text) => {
    if (text[0] === "+") return { kind: "added", text, number: now++ };
    if (text[0] === "-") return { kind: "removed", text, number: old++ };
    return text[0] === " " ? { kind: "same", text, number: (old++, now++) } : note(text);
  });
}
