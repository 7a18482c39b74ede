// How a committed define's setup copies the project as it is at that time.
import { type Bytes, fromText, toText } from "../../../../ffi/bytes.ts";
import { BY_PATH, stat } from "../../../../ffi/files.ts";
import { gitListing } from "../../../support/git_listing.ts";
import { below, isWithin, join, parentOf, relative } from "../../../support/paths.ts";
import { shellWord } from "../../../support/words.ts";
import { isSmall } from "../saving/copy_plan.ts";

export interface LiveProject {
  /** Shell, which runs in the state with `$here` set. */
  script: Bytes;
  /** Files that the command used, and that a clone would lack. */
  untracked: Bytes[];
}

const MOST_LISTED_FILES = 20_000;

/** `used` is relative to `project`, and leaves out what the fixtures hold. `directory` is the define's. */
export function liveProject(project: Bytes, used: Bytes[], directory: string): LiveProject {
  const list = (...flags: string[]): Bytes[] => gitListing(toText(project), ["ls-files", "-z", ...flags]) ?? [];
  const tracked = new Set(list("--cached")), listed = new Set([...tracked, ...list("--others", "--exclude-standard")]);
  const copiesAll = listed.size ? listed.size <= MOST_LISTED_FILES : isSmall(project);
  const isInGit = (path: Bytes): boolean => isWithin(path, ".git");
  const isDirectory = (path: Bytes): boolean => stat(BY_PATH, join(project, path))?.kind === "directory";
  const files = used.filter((path) => !isInGit(path) && !isDirectory(path)), parents = new Set(used.map(parentOf));
  const directories = used.filter((path) => !isInGit(path) && isDirectory(path) && !parents.has(path));
  // A repository is of use only whole, and its files have other names in a clone.
  const usesGit = used.some((path) => path === ".git/HEAD");
  const named = [...files.filter((path) => !copiesAll || !tracked.has(path)), ...usesGit ? [".git"] : []];
  const printed = (paths: Bytes[]): Bytes =>
    `printf '%s\\0'${paths.map((path) => ` \\\n    ${shellWord(path)}`).join("")}`;
  const own = fromText(directory), excluded = isWithin(own, project) ? below(project, own) : undefined;
  const exclusions = excluded ? [excluded, `./${excluded}`].map((path) => ` --exclude=${shellWord(path)}`) : [];
  const script = [
    "# The project as it is now, so that a fix is picked up.",
    `project="$here"/${shellWord(relative(own, project) || ".")}`,
    "{",
    ...copiesAll
      ? [
        `  git -C "$project" ls-files -z --cached --others --exclude-standard 2>/dev/null | grep -z . || printf '.\\0'`,
      ]
      : ["  # It is large, so only these paths are copied. Add any that the command comes to need.", "  :"],
    ...named.length ? [`  ${printed(named)}`] : [],
    `} | tar -cf - --format=posix --mode=u+w --hard-dereference --ignore-failed-read -C "$project" \\`,
    `  --anchored --no-wildcards${exclusions.join("")} --null -T - | tar -xpf -`,
    "chmod u+rwx .",
    ...directories.map((path) => `[ -e ${shellWord(`./${path}`)} ] || mkdir -p ${shellWord(`./${path}`)}`),
  ].join("\n");
  return { script, untracked: tracked.size ? files.filter((path) => !tracked.has(path)) : [] };
}
