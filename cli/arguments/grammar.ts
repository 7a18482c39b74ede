// Every command and flag, once: parsing, help and completions all read this.
import { FAULT_CHOICES } from "../../engine/define/faults.ts";
import { LANGUAGES } from "../support/languages.ts";
import { SHADOW_COMMANDS } from "./shadow_grammar.ts";
import type { CommandSpec, Flag } from "./spec.ts";

const state: Flag = { name: "state", value: "DIR", help: "the directory that holds the files under test" };
const scratch: Flag = {
  name: "scratch",
  value: "PATH",
  isRepeatable: true,
  help: "a state-relative path or glob that the built-in rules ignore",
};

const fault: Flag = {
  name: "fault",
  value: "NAME",
  choices: FAULT_CHOICES,
  isRepeatable: true,
  help: "what to try, in place of the define's own list (kill)",
};

export const DEFINE_FLAGS: Flag[] = [
  state,
  { name: "operation", value: "CMD", help: "the command under test; split on spaces, with no shell" },
  { name: "setup", value: "CMD", help: "prepares the state, once" },
  { name: "check", value: "CMD", help: "exits 0 where the state is usable; runs in each distinct world" },
  fault,
  { name: "rival", value: "CMD", help: "runs at the same time under the fault race (the operation itself)" },
  { name: "marker", value: "TEXT", help: "text on stdout that claims success" },
  { name: "expect-status", value: "N", help: "the operation's exit status (0)" },
  { name: "cwd", value: "DIR", help: "where the commands run (here)" },
  {
    name: "env",
    value: "NAME=VALUE",
    isRepeatable: true,
    help: "a variable for every command; {state} is the state's path",
  },
  scratch,
  {
    name: "invariant",
    value: "NAME",
    choices: ["created", "rerun", "durable"],
    isRepeatable: true,
    help: "a further built-in rule",
  },
  {
    name: "judge",
    value: "MODE",
    choices: ["all", "data", "check"],
    help: "what the built-in rules fail (all; data for a command after --)",
  },
  { name: "apparatus", value: "TEXT", isRepeatable: true, help: "an assumption to verify, such as env:TZ=UTC" },
  { name: "recovery", value: "CMD", help: "after a FAIL, runs on the crashed state" },
  { name: "recovery-check", value: "CMD", help: "judges what the recovery left" },
];

const config: Flag = {
  name: "config",
  value: "FILE",
  help: "the define, to which flags may add how to judge (./sideeye.toml)",
};
const json: Flag = {
  name: "json",
  value: "FILE",
  help: "write the JSON report; - is stdout, and the text moves to stderr",
};
const html: Flag = { name: "html", value: "FILE", help: "write a page that shows every file in every world" };
const CI_FLAGS: Flag[] = [
  { name: "junit", value: "FILE", help: "write JUnit XML" },
  { name: "sarif", value: "FILE", help: "write SARIF 2.1.0, with each finding at its call site" },
];
const powerLoss: Flag = {
  name: "power-loss",
  value: "MODE",
  choices: ["posix", "ext4"],
  help: "judge what a power cut could leave",
};
const POWER_FLAGS: Flag[] = [
  powerLoss,
  { name: "max-states", value: "N", help: "with --power-loss, the most states to sample (1000000)" },
];
const shard: Flag = { name: "shard", value: "I/N", help: "run only the Ith of N shares of a suite" };
const work: Flag = { name: "work", value: "DIR", help: "where cases and evidence go ($TMPDIR/sideeye-UID)" };

const noHooks: Flag = {
  name: "no-hooks",
  help: "leave Python, Node and Ruby alone, whose calls then have no line",
};

const RECORDING_FLAGS: Flag[] = [
  json,
  work,
  noHooks,
  {
    name: "observe",
    value: "MODE",
    choices: ["syscalls", "supervised", "wrappers"],
    help: "how calls are seen (syscalls)",
  },
  { name: "timeout", value: "SECONDS", alias: "world-timeout", help: "the bound on each command (300)" },
  { name: "fresh-state", help: "empty the state before setup" },
  { name: "private-copy", help: "insist on a private copy of the state, even of an empty one" },
  { name: "in-place", help: "back the real directory up and work there, with no private copy" },
  { name: "state-under", value: "DIR", help: "refuse a state that is not strictly inside this directory" },
  { name: "stop-when-orphaned", help: "stop once the parent process is gone" },
  { name: "allow-unverified", help: "permit a PASS from the shim alone" },
  { name: "oracle", value: "FILE", help: "demand a kernel witness; the built-in gate is one, and FILE is not run" },
  { name: "oracle-fs-usage", help: "the same demand, without a path" },
  { name: "shim", value: "FILE", help: "another preload library than the built-in one" },
];

const JUDGING_FLAGS: Flag[] = [
  ...POWER_FLAGS,
  html,
  ...CI_FLAGS,
  {
    name: "save-case",
    value: "FILE",
    help: "on a FAIL, also write the case here, to commit and replay in any checkout",
  },
  {
    name: "strategy",
    value: "MODE",
    choices: ["journal", "rerun"],
    help: "one run, or a real kill at every point (journal)",
  },
  {
    name: "depth",
    value: "N",
    choices: ["1", "2"],
    help: "with 2, also crash the check while it repairs a crashed world (1)",
  },
  { name: "exhaustive", help: "inject a fault at every point, even where there are more than 100" },
  { name: "jobs", value: "N", help: "make N checks or faulted runs at once, each on its own copy of the state (1)" },
  { name: "confirm", value: "N", help: "exactly N real kills at the reported point (until one reproduces, at most 5)" },
];

export const SHELLS = ["bash", "zsh", "fish"] as const;

export const FORMATS = ["config", "report", "suite", "case", "audit"] as const;

/** Spelt out here, so that no other command loads the code that reads logs. */
const platform: Flag = {
  name: "platform",
  value: "PLATFORM",
  choices: ["claude-code", "codex", "omp"],
  help: "whose log it is (detected)",
};

const SESSION_COMMANDS: CommandSpec[] = [
  {
    name: "session inspect",
    summary: "report the failures, edits and checks that a log records",
    operands: [{ name: "FILE" }],
    flags: [
      platform,
      { name: "json", help: "print the report as JSON" },
      { name: "summary", help: "with --json, only the totals and the latest references" },
      { name: "check", value: "CMD", isRepeatable: true, help: "count a command that starts so as a check" },
      {
        name: "fail-on",
        value: "MODE",
        choices: ["pending-failures", "unchecked-edits"],
        help: "exit 1 where the log has any",
      },
    ],
    details:
      "The report holds counts, states and line numbers, and none of the log's text. Exits 0 where a report was\n" +
      "made, which never means that the task succeeded; 1 for --fail-on; 2 where part of the log was not read.",
  },
  {
    name: "session evidence",
    summary: "print one raw line of a log, as JSON",
    operands: [{ name: "FILE" }],
    flags: [
      { name: "sha256", value: "HASH", isRequired: true, help: "the log's hash, from the report" },
      { name: "line", value: "N", isRequired: true, help: "the line, from 1" },
      platform,
      { name: "offset", value: "N", help: "the byte of the line to start at (0)" },
      { name: "max-bytes", value: "N", help: "the most to print, from 4 to 16384 (4096)" },
      { name: "json", help: "changes nothing, since the output is always JSON" },
    ],
    details:
      "Prints nothing of a log that has changed since the report. The line is not redacted: it may hold secrets.",
  },
  {
    name: "session review",
    summary: "read logs on a local page, with each finding linked to its record",
    operands: [{ name: "FILE|DIR", isRepeatable: true }],
    flags: [
      { name: "demo", replacesOperands: true, help: "show a synthetic log, in place of any FILE or DIR" },
      { name: "port", value: "N", help: "the port to listen on (7433, or else a free one)" },
      platform,
    ],
    details: "Serves the page on loopback only, behind a token in the URL that it prints.",
  },
];

export const COMMANDS: CommandSpec[] = [
  {
    name: "run",
    summary: "watch a real command once, with no configuration",
    operands: [{ name: "CMD", isCommandLine: true }],
    flags: [
      { ...state, help: "judge only the files under this directory" },
      { ...scratch, help: "a path or glob to leave unjudged" },
      { name: "save-define", value: "DIR", help: "write a define to commit, in this new or empty directory" },
      ...POWER_FLAGS,
      json,
      html,
      ...CI_FLAGS,
      work,
      noHooks,
    ],
    details:
      "Runs CMD for real and keeps what it did: nothing is killed, restored or run twice. Each file that it changed\n" +
      "must have held its old or its new content at every moment. The report goes to stderr.",
  },
  {
    name: "audit",
    summary: "run a project's tests once, and find each place in it that rewrites a file unsafely",
    operands: [{ name: "CMD", isCommandLine: true }],
    flags: [
      { name: "baseline", value: "FILE", help: "accept the findings that this file lists" },
      { name: "update-baseline", help: "accept every finding, and write the --baseline file" },
      { ...powerLoss, whenBare: "posix", help: "also find each rename with no sync (posix, where no MODE follows)" },
      json,
      ...CI_FLAGS,
      noHooks,
    ],
    details:
      "The project is the current directory. CMD runs for real, with your terminal, and the report goes to stderr.\n" +
      "What the tests themselves and their runner rewrite is dropped. Failing tests are reported, and are no verdict.",
  },
  {
    name: "explore",
    summary: "judge every state in which a kill or another fault could leave an operation's files",
    operands: [{ name: "CONFIG", isOptional: true, isRepeatable: true }],
    otherOperands: "-- CMD…",
    flags: [{ ...config, isRepeatable: true }, shard, ...DEFINE_FLAGS, ...JUDGING_FLAGS, ...RECORDING_FLAGS],
    details:
      "Runs the setup, records one run of the operation, and judges the state before each call that changes it.\n" +
      "The first failure is confirmed by a real kill and saved. The state is left as it was found.\n" +
      "With --fault, it runs again for each call, with a full disk, an error, a signal or a rival there, and the\n" +
      "state is judged once it has ended. --fault all tries every fault, and race only where a rival is named.\n" +
      "A command after -- needs no config: its state is the current directory, unless --state names another.\n" +
      "Flags that say how to judge, such as --judge, --invariant and --check, may be added to a config.\n" +
      "Several configs, or a directory of them, are a suite: a line each, and the worst exit status.",
  },
  {
    name: "replay",
    summary: "try a saved failure again",
    operands: [{ name: "CASE", isRepeatable: true }],
    flags: [
      shard,
      { ...fault, help: "what to try, in place of the case's own" },
      { name: "or-explore", help: "where the case no longer applies, explore its define" },
      { name: "leave-crash-state", help: "also copy the crashed state into the work directory" },
      ...JUDGING_FLAGS,
      ...RECORDING_FLAGS,
    ],
    details: "CASE is a path, or a case's number in the work directory. Exits 0 only if every world now holds.\n" +
      "A case is tried under the fault that it was saved for, unless --fault names others.\n" +
      "Several cases, or a directory of them, are a suite: a line each, and the worst exit status.",
  },
  {
    name: "evidence",
    summary: "print a saved failure as Markdown for an issue tracker",
    operands: [{ name: "CASE" }],
    flags: [work],
    details: "CASE is the path of a case or of its evidence file, or its number in the work directory. Runs nothing.",
  },
  {
    name: "explain",
    summary: "describe a mistake that a report names, and print a tested fix",
    operands: [{ name: "PATTERN", isOptional: true, isRepeatable: true }],
    flags: [{ name: "lang", value: "NAME", choices: LANGUAGES, help: "show the code in this language only" }],
    details: "Write PATTERN as the report does, or with hyphens: truncate-then-write. Without one, it lists them all.",
  },
  {
    name: "preflight",
    summary: "record an operation without judging it: can it be observed?",
    flags: [
      { name: "twice", help: "record again, and compare what the two runs left" },
      config,
      ...DEFINE_FLAGS,
      ...RECORDING_FLAGS,
    ],
    details: "Prints the calls that it saw. Exits 1 where --twice finds that the runs differ.",
  },
  {
    name: "restore",
    summary: "list and restore the backups that interrupted runs left",
    operands: [{ name: "DIR", isOptional: true }],
    flags: [{ name: "list", help: "only list them" }, { ...work, help: "the --work of a run that had no usable home" }],
    details:
      "With DIR, only the backup of that state; DIR may be where the state has been moved to. Every file that\n" +
      "restoring displaces is kept, and its place printed. Exits 2 where a backup could not be restored.",
  },
  {
    name: "init",
    summary: "write a commented sideeye.toml for a command line",
    operands: [{ name: "CMD", isOptional: true, isCommandLine: true }],
    flags: [{ ...config, help: "where to write it (./sideeye.toml)" }, ...DEFINE_FLAGS],
    details:
      "Without --state, the state is the directory that holds the files that CMD names. Without a command, it\n" +
      "writes a small example. It never overwrites a file.",
  },
  {
    name: "demo",
    summary: "find the bug in a built-in key rotation",
    flags: [...JUDGING_FLAGS, ...RECORDING_FLAGS],
    details: "Explores a small C program in a new directory under $TMPDIR, which is kept. Exits 1: the bug is real.",
  },
  {
    name: "session",
    summary: "check a coding agent's account against its own log",
    flags: [],
    subcommands: SESSION_COMMANDS,
    details: "Reads logs of Claude Code, Codex CLI, OMP and pi. It uses no network or model, and runs nothing.",
  },
  {
    name: "shadow",
    summary: "remember findings, have them repaired in a sandbox, and decide on the patches",
    flags: [],
    subcommands: SHADOW_COMMANDS,
    details: "Works on the git repository around the current directory, and keeps everything in its git directory.",
  },
  {
    name: "mcp",
    summary: "serve explore, replay, preflight and evidence to a coding agent",
    flags: [],
    details: "Speaks the Model Context Protocol on stdio. SIDEEYE_MCP_ROOT names the directory that it may use.",
  },
  {
    name: "schema",
    summary: "print a JSON Schema",
    operands: [{ name: "FORMAT", suggestions: FORMATS }],
    flags: [],
    details: `FORMAT is one of ${FORMATS.join(", ")}.`,
  },
  {
    name: "completions",
    summary: "print a completion script",
    operands: [{ name: "SHELL", suggestions: SHELLS }],
    flags: [],
    details: `SHELL is one of ${SHELLS.join(", ")}.`,
  },
  { name: "version", summary: "print the version", flags: [], details: "" },
  {
    name: "help",
    summary: "describe a command",
    operands: [{ name: "COMMAND", isOptional: true }, { name: "SUBCOMMAND", isOptional: true }],
    flags: [],
    details: "",
  },
];

/** Every command that does something: subcommands stand in place of their group. */
export const LEAF_COMMANDS: CommandSpec[] = COMMANDS.flatMap((command) => command.subcommands ?? command);
