// Which of a project's files a shell command changes.
import { isAbsolute, resolve } from "./paths.ts";
import type { Command } from "./steps.ts";
import { afterOptions, operandsOf, programOf, setOf } from "./words.ts";

export interface Place {
  /** Where the call began, and where the session did. */
  directory?: string;
  project?: string;
}

/** Stands for files that the command does not name, such as those of a patch. */
const UNNAMED = "*";
const TEMPORARY = /^(\/private)?\/(tmp|var|dev|proc|run)(\/|$)|^\$\{?\w*(TMP|TEMP|tmp|temp)|^\$\(mktemp/;
const AGENTS_OWN = /\/\.claude\/(plans|projects)\/|^(\/private)?\/tmp\/([^/]+$|claude(-\d+)?\/)/;
const IN_TEMPORARY_FOLDER = /^(\/private)?\/(tmp|var\/(tmp|folders))\//, PROSE = /\.(md|txt)$/;
const BY_PRODUCT = /\.(log|out|err|pid|tmp|bak|orig|diff|patch)$|(^|\/)(\.git|node_modules|__pycache__|\.venv)\//;
/** Most that is copied or removed is a build's product, so only these count. */
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|php|c|cc|cpp|h|hpp|cs|exs?|sh|vue|svelte|css|sql|zig)$/;
const WRITES_FILE =
  /\.write_(text|bytes)\(|\bopen\([^()\n]{1,200},\s*(mode=)?["'][wa]b?["']|\bwrite(Text)?File(Sync)?\(/;
const GIT_OPTIONS = setOf("-C -c"), SCRIPT_OPTIONS = setOf("-e -f --expression --file");
const ONLY_LOOKS = /^--(check|stat|numstat|summary|cached|staged|dry-run|help|version)$/;

/** `isCheck` leaves out its redirections, which only keep its output. */
export function filesEditedBy(command: Command, isCheck: boolean, { directory, project }: Place): string[] {
  const changed = filesChangedBy(command.words, command.input);
  const written = [...isCheck ? [] : command.writes, ...filesWrittenBy(command.words)];
  if (!changed.length && !written.length) return [];
  const located = (path: string): string => resolve(resolve(directory ?? ".", command.directory), path);
  const isInProject = (path: string): boolean => isInside(path, project);
  const isLasting = (path: string): boolean => isInProject(path) || !TEMPORARY.test(path);
  const isOurs = (path: string): boolean =>
    isInProject(path) || (isLasting(path) && (isAbsolute(path) ? !project : !/^[~$]/.test(path)));
  // A change in place is an edit in another checkout too.
  return [...changed.map(located).filter(isLasting), ...written.map(located).filter(isOurs)]
    .filter((path) => !BY_PRODUCT.test(path));
}

/**
 * Whether a file that a tool wrote is the agent's own: a plan, a memory, or a note or script in a temporary directory.
 * A folder there may be a second checkout, so in one only prose counts as that.
 */
export function isScratch(path: string, { directory, project }: Place): boolean {
  if (project === undefined) return false;
  const whole = resolve(directory ?? ".", path);
  return (AGENTS_OWN.test(whole) || (IN_TEMPORARY_FOLDER.test(whole) && PROSE.test(whole))) &&
    !isInside(whole, project);
}

function isInside(path: string, project: string | undefined): boolean {
  return project !== undefined && path.startsWith(resolve(project, "_").slice(0, -1));
}

/** For `tee`, which keeps a check's output when it follows one. */
export function isTee({ words }: Command): boolean {
  return programOf(words[0]) === "tee";
}

function filesWrittenBy([first, ...rest]: string[]): string[] {
  const isSource = (path: string): boolean => SOURCE.test(path);
  switch (programOf(first)) {
    case "tee":
      return operandsOf(rest);
    case "cp":
      return operandsOf(rest).some(isSource) ? operandsOf(rest).slice(-1) : [];
    case "mv":
    case "rm":
      return operandsOf(rest).filter(isSource);
    default:
      return [];
  }
}

function filesChangedBy([first, ...rest]: string[], input = ""): string[] {
  const program = programOf(first), has = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
  switch (program) {
    case "sed":
    case "gsed": {
      if (!has(/^-[Ernsuz]*i|^--in-place/)) return [];
      const operands = operandsOf(rest, SCRIPT_OPTIONS).filter(Boolean);
      return orUnnamed(has(/^(-e|-f|--expression|--file)/) ? operands : operands.slice(1));
    }
    case "perl":
    case "ruby":
      return has(/^-[0-9plnaw]*i/) ? orUnnamed(operandsOf(rest).slice(1)) : [];
    case "patch":
    case "apply_patch":
      return has(ONLY_LOOKS) ? [] : [UNNAMED];
    case "git": {
      const [subcommand, ...args] = afterOptions(rest, GIT_OPTIONS), root = rest[0] === "-C" ? rest[1] : ".";
      if (has(ONLY_LOOKS)) return [];
      const paths = subcommand === "apply" || subcommand === "am"
        ? [UNNAMED]
        : subcommand === "restore" || (subcommand === "checkout" && args.includes("--"))
        ? operandsOf(args.slice(args.indexOf("--") + 1))
        : subcommand === "mv" || subcommand === "rm"
        ? filesWrittenBy([subcommand, ...args])
        : [];
      return paths.map((path) => resolve(root, path === "." ? UNNAMED : path));
    }
    case "xargs":
    case "find": {
      const at = rest.findIndex((word) => /^(g?sed|perl)$/.test(word));
      return at >= 0 && filesChangedBy(rest.slice(at)).length ? [UNNAMED] : [];
    }
    case "python":
    case "node": {
      const script = `${rest.join(" ")}\n${input}`;
      return WRITES_FILE.test(script) && !/["'`]\/tmp\/|\btempfile\b|\btmpdir\b/.test(script) ? [UNNAMED] : [];
    }
    default:
      return [];
  }
}

function orUnnamed(paths: string[]): string[] {
  return paths.length ? paths : [UNNAMED];
}
