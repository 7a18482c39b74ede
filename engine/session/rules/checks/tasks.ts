// The tasks of build tools and the scripts of package managers, which are checks by their names.
import type { CheckKind } from "../../model/analysis.ts";
import { PACKAGE_OPTIONS } from "../shell/launchers.ts";
import { afterOptions, operandsOf, programOf, setOf } from "../shell/words.ts";

interface Tool {
  /** The subcommands that come before a task's name. */
  run?: string;
  /** Whether only `test` may be named without one of those. */
  needsRun?: boolean;
  valued?: string;
  /** Whether every operand is a task, and not an argument of the first. */
  takesMany?: boolean;
  /** The options with which it runs nothing, and those with which it exits 0 after a failure. */
  idle?: RegExp;
  lenient?: RegExp;
}

const MAKE: Tool = {
  valued: "-C -f --directory --file -I -o -W",
  takesMany: true,
  idle: /^-[sBk]*[nqtpv][sBk]*$|^--(just-print|question|touch)$/,
  lenient: /^-[sk]*i[sk]*$|^--ignore-errors$/,
};
const GRADLE: Tool = {
  valued: "-p -x --exclude-task --tests --project-dir --console",
  takesMany: true,
  idle: /^(-m|-t|--continuous)$/,
};
const MAVEN: Tool = {
  valued: "-f -pl -P -s -T -rf --projects",
  takesMany: true,
  lenient: /^(-fn|--fail-never|-Dmaven\.test\.failure\.ignore(=true)?)$/,
};
const TOOLS = new Map(Object.entries<Tool>({
  npm: { run: "run run-script", needsRun: true, valued: `${PACKAGE_OPTIONS} -w`, idle: /^-v$/ },
  pnpm: { run: "run run-script recursive", valued: PACKAGE_OPTIONS, idle: /^-v$/ },
  yarn: { run: "run workspaces foreach", valued: PACKAGE_OPTIONS, idle: /^-v$/ },
  bun: { run: "run", valued: PACKAGE_OPTIONS },
  deno: { run: "task", needsRun: true, valued: "-c --config --cwd -f --filter" },
  composer: { run: "run run-script", valued: "-d" },
  turbo: { run: "run", valued: "-F --filter --concurrency", takesMany: true, idle: /^--dry/ },
  nx: { run: "run run-many affected" },
  lerna: { run: "run", needsRun: true, valued: "--scope" },
  make: MAKE,
  gmake: MAKE,
  ninja: { valued: "-C -f -j -k", takesMany: true, idle: /^-[nt]$/ },
  just: { valued: "-f --justfile -d --working-directory", takesMany: true, idle: /^(-n|-s|--show|--summary|-l)$/ },
  mise: { run: "run r", valued: "-C --cd -j --jobs -E --env", idle: /^-n$/ },
  task: { valued: "-d --dir -t --taskfile", takesMany: true, idle: /^(-n|--dry|--summary|--status|-w|-l)$/ },
  rake: { takesMany: true, idle: /^-[nTDP]$/ },
  poe: {},
  sbt: { takesMany: true },
  gradle: GRADLE,
  gradlew: GRADLE,
  mvn: MAVEN,
  mvnw: MAVEN,
}));
const WORDS = new Map(
  Array.from(TOOLS.values(), (tool) => [tool, { valued: setOf(tool.valued ?? ""), run: setOf(tool.run ?? "") }]),
);

/** A word of a task's name, the name that a report gives it, and its kind. The first that fits decides. */
const TASKS: [RegExp, string, CheckKind][] = [
  [/\btype ?check\b|\bcheck types?\b|^(tsc|types|mypy|pyright)\b/, "typecheck", "build"],
  [
    /^(lint|eslint|clippy|vet|ktlint|detekt|checkstyle)\b|\blint$|\b(fmt|format|prettier|spotless) check\b|^check (fmt|format)/,
    "lint",
    "lint",
  ],
  [/^(build|compile|assemble)\b|^test (compile|classes)$/, "build", "build"],
  [/^(tests?|spec|e2e|pytest|vitest|jest|coverage)\b|\btests?$/, "test", "test"],
  [/^(check|verify|validate|ci|precommit)\b/, "check", "other"],
];
const NO_CHECK =
  /\b(watch|dev|serve|ui|open|debug|clean|setup|install|init|deploy|publish|release|start|stop|list|help|up|down|seed|generate|gen)\b/;
const SKIPS_TESTS = /^-D(skipTests|maven\.test\.skip)(=true)?$/;

export interface Task {
  kind: CheckKind;
  name: string;
  isLenient: boolean;
}

/** The checks among the tasks, and the words from the first task on, which may name a program instead. */
export function tasksOf([first, ...rest]: string[]): { tasks: Task[]; launched?: string[] } {
  const program = programOf(first), tool = TOOLS.get(program);
  if (!tool) return { tasks: [] };
  const own = rest.includes("--") ? rest.slice(0, rest.indexOf("--")) : rest, { valued, run } = WORDS.get(tool)!;
  let words = afterOptions(own, valued), hasRun = false;
  if (program === "yarn" && words[0] === "workspace") words = words.slice(2);
  for (; run.has(words[0]); hasRun = true) words = afterOptions(words.slice(1), valued);
  // What follows a script's name is the script's, except for npm and the tools that take many.
  const options = tool.takesMany || program === "npm" ? own : own.slice(0, own.length - words.length);
  if (options.some((word) => tool.idle?.test(word))) return { tasks: [] };
  if (
    !hasRun && ((tool.needsRun && !/^(test|t)$/.test(words[0])) || words[0] === "ci" && tool.valued === PACKAGE_OPTIONS)
  ) {
    return { tasks: [] };
  }
  const targets = tool.takesMany
    ? operandsOf(words, valued).filter((word) => !/=|^\d+$/.test(word))
    : words.slice(0, 1);
  if (!targets.length && (tool === MAKE || program === "ninja")) targets.push("build");
  const isLenient = own.some((word) => tool.lenient?.test(word));
  const tasks = targets.flatMap((target) => {
    const [, task, kind] = meaningOf(usualName(target, tool, own)) ?? [];
    if (!task || !kind) return [];
    const name = [program, hasRun && [...run][0], task].filter(Boolean).join(" ");
    // To these three, `check` means the tests.
    return { name, kind: kind === "other" && [MAKE, GRADLE, MAVEN].includes(tool) ? "test" : kind, isLenient };
  });
  return { tasks, launched: /^(pnpm|yarn|bun)$/.test(program) ? words : undefined };
}

function usualName(target: string, tool: Tool, words: string[]): string {
  if (tool === MAKE && target === "all") return "build";
  if (tool === GRADLE) return target.slice(target.lastIndexOf(":") + 1);
  if (tool === MAVEN && /^(test|package|verify|install)$/.test(target)) {
    return words.some((word) => SKIPS_TESTS.test(word)) ? "build" : "test";
  }
  return target === "t" ? "test" : target;
}

function meaningOf(target: string): typeof TASKS[number] | undefined {
  // A path is a file to run.
  if (/[/.]/.test(target)) return undefined;
  const spaced = target.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[-_:#]+/g, " ").toLowerCase();
  // Gradle's `assembleDebug` names a variant.
  if (NO_CHECK.test(/^[a-z]+Debug/.test(target) ? spaced.replace("debug", "") : spaced)) return undefined;
  return TASKS.find(([pattern]) => pattern.test(spaced));
}
