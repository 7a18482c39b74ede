// Whether an operation still changes what a case is about. One that has stopped saving passes every exploration.
import { type Bytes, toText } from "../../../ffi/bytes.ts";
import { pathShaper } from "../../faults/model/path_shape.ts";
import type { Journal } from "../../journal/journal.ts";
import { diffTrees } from "../../journal/tree/diff.ts";
import { Tree } from "../../journal/tree/tree.ts";
import { isWithin } from "../../support/paths.ts";
import { REDACTED } from "../../support/redacted.ts";
import { UNNAMED_SUBJECT } from "../reported_window.ts";
import type { AffectedPath, Exhibit } from "../schema.ts";
import type { Case } from "./schema.ts";

/** For a new case: those of its exhibit's paths that the whole run left different. */
export function changedPathsOf({ start, final }: Journal, { paths }: Exhibit): string[] {
  const changed = diffTrees(start, final).map(({ path }) => toText(path)), exact = new Set(changed);
  return paths.filter(({ path, before }) =>
    exact.has(path) || (before.kind === "directory" && changed.some((other) => isWithin(other, path)))
  ).map(({ path }) => path);
}

/** The case's subjects, where `journal` changes none of them. Otherwise empty. */
export function abandonedSubjects(saved: Case, journal: Journal, touched: ReadonlySet<Bytes>): string[] {
  const { start, final } = journal, subjects = subjectsOf(saved);
  const differences = diffTrees(start, final, (a, b) => a.mode === b.mode && a.uid === b.uid && a.gid === b.gid);
  const changed = differences.filter(({ how }) => how !== "attributes_differ").map(({ path }) => path);
  // An operation that wrote the same bytes back need only still write them.
  const reached = [...touched, ...differences.map(({ path }) => path)];
  const isStillChanged = (subject: AffectedPath): boolean =>
    (wasChanged(saved, subject) ? changed : reached).some(matcher(subject, saved, journal));
  return subjects.some(isStillChanged) ? [] : subjects.map(({ path }) => path);
}

/** A check names no path. Its subjects are what the failing calls changed for good, or else all that the run did. */
function subjectsOf(saved: Case): AffectedPath[] {
  const { paths, after, lost = [] } = saved.exhibit;
  if (saved.subject !== UNNAMED_SUBJECT) return paths.filter(({ path }) => path === saved.subject);
  const lasting = paths.filter((path) =>
    wasChanged(saved, path) ?? (path.before.kind !== "absent" && path.before.kind !== "directory")
  );
  const named = [after, ...lost].flatMap(({ path, to }) => [path, to]);
  // A fix may well do without a file or directory that the operation made or removed on its way.
  const atFault = lasting.filter(({ path, before, after }) =>
    named.includes(path) && before.kind !== "absent" && after.kind !== "absent"
  );
  return atFault.length ? atFault : lasting;
}

/** Undefined where a case without `changed_paths` cannot tell, since the kind and the size stayed the same. */
function wasChanged({ changed_paths }: Case, { path, before, after }: AffectedPath): boolean | undefined {
  return changed_paths?.includes(path) ?? (before.kind !== after.kind || before.size !== after.size || undefined);
}

/** Returns whether a change at a path of the new run is a change of `subject`. */
function matcher(subject: AffectedPath, { exhibit }: Case, { start, final }: Journal): (path: Bytes) => boolean {
  const isNamed = nameTest(subject, start), others = new Set(exhibit.paths.map(({ path }) => path));
  others.delete(subject.path);
  return (path) => {
    const name = toText(path), found = final.lookup(path);
    const isDirectory = [subject.before, subject.after].some(({ kind }) => kind === "directory");
    if (isDirectory && name !== subject.path && isWithin(name, subject.path)) return true;
    // Removing a file is no way of saving it.
    if (!found && subject.after.kind !== "absent") return false;
    if (name === subject.path || name === `${subject.path}-wal`) return true;
    if (found?.kind === "symlink" && isWithin(subject.path, name)) return true;
    return !others.has(name) && !start.lookup(path) === (subject.before.kind === "absent") && isNamed(name);
  };
}

/** For a name that may differ from run to run. One that the starting state has again does not. */
function nameTest({ path }: AffectedPath, start: Tree): (name: string) => boolean {
  for (const [known] of start.walk()) if (toText(known) === path) return () => false;
  const parts = path.split(REDACTED);
  if (parts.length > 1) return (name) => name.startsWith(parts[0]) && name.endsWith(parts.at(-1)!);
  const shapeOf = pathShaper("", new Tree()), shape = shapeOf(path);
  return (name) => shapeOf(name) === shape;
}
