// A define with every default filled in and every path absolute.
import { normalize, resolve } from "../support/paths.ts";
import { Refusal } from "../support/refusal.ts";
import { nearest } from "../support/words.ts";
import { adviceOnVariable, butIs, firstComplaint } from "./complaints.ts";
import { FAULT_CHOICES, type FaultChoice } from "./faults.ts";
import { type DefineInput, defineSchema, INVARIANTS, type JUDGES, SERVER_KEYS } from "./schema.ts";

/** What crashes, where the operation is only its client. */
export interface ServerDefine<Command = string[]> {
  command: Command;
  ready: Command;
  init?: Command;
  stop?: Command;
}

export interface Define {
  state: string;
  operation: string[];
  setup?: string[];
  check?: string[];
  marker?: string;
  expectedStatus: number;
  cwd: string;
  /** As written, with `{state}` still in the values. */
  env: Record<string, string>;
  scratch: string[];
  apparatus: string[];
  invariants: typeof INVARIANTS[number][];
  judge: typeof JUDGES[number];
  /** Directories outside the state that the operation must not change. */
  protect: string[];
  /** Undefined where none is named. */
  faults?: FaultChoice[];
  /** What runs beside the operation under `race`, where that is not the operation itself. */
  rival?: string[];
  server?: ServerDefine;
  recovery?: { command: string[]; check: string[] };
  /** The config that holds all of this define. */
  configPath?: string;
  /** In place of `configPath`, where a run has added to a config, so that loading it again would lose something. */
  basedOn?: { configPath: string; addedKeys: string[] };
  warnings: string[];
}

const LOOKS_LIKE_SHELL = /["'`|;<>]|&&|(^|\s)&(\s|$)|\$[\w{(]|(^|\s)~\/|^\s*[A-Za-z_]\w*=/;

/** Checks a define that came from flags or from a program. `nameOf` spells a key as its author knows it. */
export function parseDefine(input: unknown, nameOf = (keys: string[]): string => `"${keys.join(".")}"`): Define {
  const parsed = defineSchema(input).safeParse(input);
  if (parsed.success) return resolveDefine(parsed.data, Deno.cwd());
  const fault = firstComplaint(parsed.error.issues, input),
    name = fault.keys.length ? nameOf(fault.keys) : "The define";
  const message = `${name} ${fault.complaint}${butIs(fault)}`;
  if (fault.keys[0] === "env" && fault.keys.length > 1) {
    throw new Refusal("define_invalid", message, adviceOnVariable(fault));
  }
  const isOfServer = fault.keys[0] === "server";
  const nextStep = fault.kind === "unknown"
    ? `Did you mean "${nearest(fault.keys.at(-1)!, isOfServer ? SERVER_KEYS : Object.keys(defineSchema().shape))}"?`
    : fault.kind === "missing"
    ? `Give ${name} too.`
    : adviceOnValue(fault.keys[0], fault.value);
  throw new Refusal("define_invalid", message, nextStep);
}

export function adviceOnValue(key: string, value: unknown): string {
  const choices = key === "invariant" ? INVARIANTS : key === "faults" ? FAULT_CHOICES : undefined;
  if (!choices || typeof value !== "string") return "Correct that value.";
  if (key === "faults" && value.startsWith("power")) return "For a power cut, add --power-loss ext4 or posix.";
  return `Did you mean "${nearest(value, choices)}"?`;
}

/** Relative paths start at `base`. */
export function resolveDefine(input: DefineInput, base: string): Define {
  const warnings: string[] = [];
  const argvOf = (role: string, command: string | string[]): string[] => {
    if (typeof command === "string" && LOOKS_LIKE_SHELL.test(command)) {
      warnings.push(
        `The ${role} looks like shell, but it is only split on spaces and runs as ${JSON.stringify(split(command))}. ` +
          `For a shell, use the array form in sideeye.toml: ${JSON.stringify(["sh", "-c", command.trim()])}`,
      );
    }
    const [program, ...rest] = typeof command === "string" ? split(command) : command;
    return [program.includes("/") ? resolve(base, program) : program, ...rest];
  };
  const pathOf = (key: string, path: string): string => {
    if (/^~(\/|$)|\$[\w{]/.test(path)) {
      warnings.push(`The ${key} "${path}" is taken as written: nothing in it is expanded`);
    }
    return resolve(base, path);
  };
  const { setup, check, rival, server, recovery, env = {} } = input;
  if (server && Object.hasOwn(env, "SIDEEYE_PORT")) {
    throw new Refusal(
      "define_invalid",
      '"SIDEEYE_PORT" in env cannot be set: with a server, it is always a free port that Sideeye picks',
      "Remove that variable.",
    );
  }
  for (const [name, value] of Object.entries(env)) {
    if (/(^|:)~(\/|$)|\$[A-Za-z_{(]/.test(value)) {
      warnings.push(
        `The value of ${name} in env is taken as written: only {state} is expanded, and "$" and "~" are not`,
      );
    }
  }
  return {
    state: pathOf("state", input.state),
    operation: argvOf("operation", input.operation),
    setup: setup === undefined ? undefined : argvOf("setup", setup),
    check: check === undefined ? undefined : argvOf("check", check),
    marker: input.marker,
    expectedStatus: Number(input.expected_status ?? 0),
    cwd: input.cwd === undefined ? Deno.cwd() : pathOf("cwd", input.cwd),
    env,
    scratch: [input.scratch ?? []].flat().map((path) => normalize(path).replace(/\/$/, "")),
    apparatus: [input.apparatus ?? []].flat(),
    invariants: [...new Set([input.invariant ?? []].flat())],
    judge: input.judge ?? defaultJudge(input),
    protect: [input.protect ?? []].flat().map((path) => pathOf("protected path", path)),
    faults: input.faults && [input.faults].flat(),
    rival: rival === undefined ? undefined : argvOf("rival", rival),
    server: server &&
      mapServer(server, (command, key) => argvOf(key === "command" ? "server" : `server's ${key}`, command)),
    recovery: recovery &&
      { command: argvOf("recovery command", recovery.command), check: argvOf("recovery check", recovery.check) },
    warnings,
  };
}

/** A server's files are its own business: logs, pid files and half-written pages are all part of a healthy one. */
export function defaultJudge({ server }: { server?: unknown }): Define["judge"] {
  return server ? "check" : "all";
}

export function mapServer<From, To>(
  { command, ready, init, stop }: ServerDefine<From>,
  map: (command: From, key: keyof ServerDefine) => To,
): ServerDefine<To> {
  return {
    command: map(command, "command"),
    ready: map(ready, "ready"),
    init: init === undefined ? undefined : map(init, "init"),
    stop: stop === undefined ? undefined : map(stop, "stop"),
  };
}

/** Only for a define that is complete, since a check may be added to a config. */
export function refuseMissingCheck({ judge, check, server, configPath }: Define): void {
  if (judge !== "check" || check || server) return;
  throw new Refusal(
    "define_invalid",
    `${configPath ? `${configPath}: ` : ""}judge = "check" leaves the verdict to the check, and the define has none`,
    'Add a check, with the key or with --check, or set judge to "data" or "all".',
  );
}

function split(command: string): string[] {
  return command.split(/[ \t\r\n]+/).filter(Boolean);
}

export function commandsOf({ operation, setup, check, rival, server, recovery }: Define): string[][] {
  const ofServer = [server?.command, server?.ready, server?.init, server?.stop];
  return [operation, setup, check, rival, ...ofServer, recovery?.command, recovery?.check].filter((argv) =>
    argv !== undefined
  );
}
