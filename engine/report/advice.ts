/** docs/patterns.md has a section, with recipes, for each. */
export const PATTERNS = [
  "truncate then write",
  "unlink then rename",
  "backup then write",
  "overwrite in place",
  "replaced in several steps",
  "several files out of step",
  "success claimed early",
  "created then filled",
  "leftover blocks the next run",
  "removed before its successor",
  "mode set too late",
] as const;

export type Pattern = typeof PATTERNS[number];

const REPLACE = "to a temporary file in the same directory, fsync it, and rename it over";

/** Each takes the path concerned. */
export const ADVICE: Record<Pattern, (path: string) => string> = {
  "truncate then write": (path) => `Write the new content ${REPLACE} ${path}, instead of emptying ${path} first.`,
  "unlink then rename": (path) => `Do not remove ${path} first: rename replaces an existing file in one step.`,
  "backup then write": (path) =>
    `Leave ${path} where it is: make the backup a copy or a hard link, then write the new content ${REPLACE} ${path}.`,
  "overwrite in place": (path) =>
    `Write the whole new content ${REPLACE} ${path}, instead of changing ${path} piece by piece.`,
  "replaced in several steps": (path) =>
    `Leave ${path} where it is until its final version is complete and flushed under a temporary name, then put that in ` +
    "place with one rename (for a directory: RENAME_EXCHANGE, or a symlink that is renamed over the old one).",
  "several files out of step": () =>
    "Make one rename the commit: write the new files under new names, then switch a single file or symlink that points " +
    "to them. Or order the writes so that nothing refers to what is not there yet.",
  "success claimed early": (path) =>
    `Print the success message last, after the final write, flush and rename of ${path}.`,
  "created then filled": (path) =>
    `Write ${path} under a temporary name in the same directory, and rename it once it is complete.`,
  "leftover blocks the next run": (path) =>
    `Do not let the mere presence of ${path} stop a run: lock with flock, which the kernel drops when the process dies, ` +
    "and overwrite stale temporary files.",
  "removed before its successor": (path) =>
    `Remove ${path} last: only once what replaces it is complete, under its final name, and flushed with its directory.`,
  "mode set too late": (path) =>
    `Give the new file its final mode before it gets the name ${path}: create it with mode 0600, fchmod it, then rename.`,
};

/** Replacing an open SQLite database by rename would corrupt it. */
export function databaseAdvice(path: string): string {
  return `Make the whole change to ${path} one transaction, with SQLite's journal on. If a state between two ` +
    'transactions is fine, set judge = "data".';
}

/** A file that is mapped is usually too large to be written anew for each change. */
export function mappingAdvice(path: string): string {
  return `A kill can land between any two stores to ${path}. Write the change to a part of it that nothing refers to yet, ` +
    "msync that, and publish it with one aligned store; or log the change first, and replay the log on opening.";
}
