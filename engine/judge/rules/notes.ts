// What is worth knowing about a run's files, and fails nothing.
import { listing, type ShowPath, some } from "../../support/words.ts";
import type { Excused } from "./built_in.ts";
import type { Policy } from "./policy.ts";
import { octal, OPEN_BITS } from "./rulebook.ts";

export function notesOn(policy: Policy, excused: Excused | undefined, show: ShowPath): string[] {
  const { rulebook, changes } = policy, widened: string[] = [], replaced = [];
  for (const path of new Set([...changes.touched, ...changes.restamped])) {
    const before = rulebook.before.lookup(path), after = rulebook.after.lookup(path);
    if (!before || after?.kind !== "file" || rulebook.isExempt(path) || policy.disregards(path)) continue;
    const [old, now] = [before.attributes.mode, after.attributes.mode];
    if (before.kind === "symlink") replaced.push(path);
    else if (before.kind === "file" && now & ~old & OPEN_BITS) {
      widened.push(`${show(path)} (from ${octal(old)} to ${octal(now)})`);
    }
  }
  return [
    ...widened.length ? [`Even with no crash, the operation widens the mode of ${some(widened, 5)}`] : [],
    ...listing(
      "Even with no crash, the operation replaces a symlink with a file, and leaves its target",
      replaced,
      show,
    ),
    ...listing("New and not written atomically, so a crash can leave it incomplete", excused?.incomplete ?? [], show),
    ...listing(
      "Changed more than once, each time by a rename or a commit, so a crash can leave a whole intermediate version",
      excused?.["whole version"] ?? [],
      show,
    ),
    ...listing("Disposable, so it does not count that a crash can damage it", excused?.disposable ?? [], show),
  ];
}
