// Every changed file in every world, as plain data. It grows with the run, so the page draws an excerpt instead.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import { type Change, WorldCursor } from "../journal/cursor.ts";
import { type Journal, numberedCalls } from "../journal/journal.ts";
import type { TimelineCall } from "../journal/timeline_schema.ts";
import { timelineCall } from "../journal/timeline.ts";
import type { Inode, Kind } from "../journal/tree/tree.ts";
import { Comparisons } from "../judge/rules/comparisons.ts";
import type { Rulebook } from "../judge/rules/rulebook.ts";
import { getOrMake } from "../support/maps.ts";
import type { Interruptible } from "../support/time_slicer.ts";
import type { ShowPath } from "../support/words.ts";

/** A file's state from point `from` until the next span. */
export interface FileSpan {
  from: number;
  /** `between` is neither old nor new. Whether that breaks a rule is in the report's windows. */
  state: "old" | "new" | "between" | "absent";
  /** Undefined where the path is absent. */
  kind?: Kind;
  /** For a file. */
  size?: number;
}

export interface FileRow {
  /** As the report's subjects spell it. */
  path: string;
  /** A `log` is judged too, but only has to keep its old bytes. A `temporary` path is in neither state. */
  role: "judged" | "log" | "created" | "deleted" | "temporary" | "not judged";
  spans: FileSpan[];
}

/** Point k is the world just before call k. The point after the last call is the baseline. */
export interface WorldMap {
  root: string;
  calls: (TimelineCall & { process: string })[];
  /** In the order of their first change. */
  files: FileRow[];
  markerPoint?: number;
}

/** Makes the rows of files, and follows them through a journal's worlds. */
export class FileTracker {
  readonly #journal: Journal;
  readonly #rulebook: Rulebook;
  readonly #show: ShowPath;
  readonly #comparisons = new Comparisons();

  constructor(journal: Journal, rulebook: Rulebook, show: ShowPath) {
    this.#journal = journal;
    this.#rulebook = rulebook;
    this.#show = show;
  }

  rowOf(path: Bytes): FileRow {
    return {
      path: this.#show(path) || ".",
      role: roleOf(path, this.#rulebook),
      spans: [this.#spanOf(path, this.#journal.start.lookup(path), 1)],
    };
  }

  /** Must be told of every step of the cursor. */
  note(change: Change): void {
    this.#comparisons.note(change);
  }

  /** Adds a span, where the file is no longer as its last one has it. */
  update({ spans }: FileRow, path: Bytes, { world, point }: WorldCursor): void {
    const span = this.#spanOf(path, world.lookup(path), point), last = spans.at(-1)!;
    if (span.from === last.from) spans.pop();
    else if (span.state === last.state && span.kind === last.kind && span.size === last.size) return;
    spans.push(span);
  }

  #spanOf(path: Bytes, found: Inode | undefined, from: number): FileSpan {
    const before = this.#journal.start.lookup(path), after = this.#journal.final.lookup(path);
    const is = (other: Inode | undefined): boolean => other !== undefined && this.#comparisons.equals(found!, other);
    const state = !found ? "absent" : is(before) ? "old" : is(after) ? "new" : "between";
    return { from, state, kind: found?.kind, size: found?.kind === "file" ? found.content.size : undefined };
  }
}

export function* mapWorlds(journal: Journal, rulebook: Rulebook, show: ShowPath): Interruptible<WorldMap> {
  const cursor = new WorldCursor(journal), tracker = new FileTracker(journal, rulebook, show);
  const rows = new Map<Bytes, FileRow>();
  for (let change; (change = cursor.advance());) {
    tracker.note(change);
    for (const path of change.paths) tracker.update(getOrMake(rows, path, () => tracker.rowOf(path)), path, cursor);
    if (cursor.point % 256 === 0) yield;
  }
  return {
    root: toText(journal.root),
    calls: Array.from(
      numberedCalls(journal),
      ([number, call]) => ({ ...timelineCall(call, number), process: call.process.name }),
    ),
    files: [...rows.values()],
    markerPoint: journal.markerPoint,
  };
}

function roleOf(path: Bytes, rulebook: Rulebook): FileRow["role"] {
  if (rulebook.isJudged(path)) return rulebook.isLog(path) ? "log" : "judged";
  if (rulebook.isCreated(path)) return "created";
  if (rulebook.isDeleted(path)) return "deleted";
  return rulebook.before.lookup(path) || rulebook.after.lookup(path) ? "not judged" : "temporary";
}
