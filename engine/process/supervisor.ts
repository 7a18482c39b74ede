// Runs a command as the client of a server that is started for it. ffi/keeper_server.c is the other end.
import { tolerating } from "../../ffi/errno.ts";
import { readAll } from "../../ffi/files.ts";
import type { ServerDefine } from "../define/define.ts";
import { withVariables } from "../support/environment.ts";
import { type Ending, Refusal } from "../support/refusal.ts";
import { cannotStart } from "./cannot_start.ts";
import { showOutput } from "./ending.ts";
import { endingOf, type Launch } from "./keeper.ts";

export interface Patience {
  /** Until the server must be ready. */
  startSeconds: number;
  /** Until it is killed, once it was asked to stop. A client that outlives its server has as long. */
  stopSeconds: number;
  /** Whether to make sure that `ready` tells of this server alone, and that it stays in the foreground. */
  isThorough?: boolean;
}

export interface ServerLaunch extends ServerDefine, Patience {
  port: number;
  /** Commands that have the same share one server for as long as they overlap. */
  race?: string;
}

/** What became of the server of one command. */
export interface Served extends Patience {
  /** Otherwise the client never ran. */
  wasReady: boolean;
  /** Undefined for a command that used another's server. */
  ending?: Ending;
  /** Whether it ended before it was asked to. */
  endedAlone: boolean;
  /** Whether it would not stop. */
  wasKilled: boolean;
  /** The end of its stdout and stderr. */
  output: string;
  /** Of `stop`; or, where the server was never ready, of the last `ready`. Undefined where that did not end. */
  helper?: { ending: Ending; output: string };
}

export const PORT_VARIABLE = "SIDEEYE_PORT";

/** How long `ready` gets to show that it fails without the server. Some clients wait seconds for a connection. */
const PROBE_MILLISECONDS = { quick: 200, thorough: 2000 };

// deno-lint-ignore no-control-regex
const REPORT = /\x1esideeye-server ([-\d ]+)\x1f([^\x1f]*)\x1f([^\x1f]*)\x1f/;
/** A server that runs as another user may not read Sideeye's cache, and needs no shim under the kernel gate. */
const SHIM_IGNORED = /^ERROR: ld\.so: object .* cannot be preloaded .*\n/gm;

type Command = Pick<Launch, "role" | "argv" | "environment" | "cwd">;

/** With an empty `argv`, the server is only started and stopped. */
export function supervised<T extends Command>(launch: T, server: ServerLaunch | undefined, keeperPath: string): T {
  if (!server) return launch;
  const { quick, thorough } = PROBE_MILLISECONDS, probes = server.isThorough ? [thorough, thorough] : [quick, 0];
  const limits = [server.startSeconds * 1000, server.stopSeconds * 1000, ...probes].map(Math.ceil).map(String);
  const commands = commandsOf(launch, server).flatMap(({ argv }) => [String(argv.length), ...argv]);
  return {
    ...launch,
    argv: [keeperPath, ...limits, server.race ?? "", ...commands],
    environment: withVariables(launch.environment, { [PORT_VARIABLE]: String(server.port) }),
  };
}

/** In the order of `role` in keeper_server.c. */
function commandsOf(
  { role, argv }: Command,
  { command, ready, stop = [] }: ServerLaunch,
): Pick<Command, "role" | "argv">[] {
  return [
    { role: "server", argv: command },
    { role: "server's ready command", argv: ready },
    { role: "server's stop command", argv: stop },
    { role, argv },
  ];
}

/** How much longer than its client a supervised command may take. */
export function secondsAround(server: ServerLaunch | undefined): number {
  return server ? Math.ceil(server.startSeconds + server.stopSeconds + 3 * PROBE_MILLISECONDS.thorough / 1000) : 0;
}

/**
 * Parts the client's output from the supervisor's report, of which a run that was killed has none. Throws where the
 * define is at fault, whatever the state.
 */
export function readReport(
  text: string,
  launch: Command,
  server: ServerLaunch | undefined,
): { output: string; server?: Served } {
  const report = server && REPORT.exec(text);
  if (!report) return { output: text };
  const [unstarted, errno, wasReadyBefore, wasReady, endedAlone, wasKilled, wasReadyAfter, status, helperStatus] =
    report[1].split(" ").map(Number);
  const output = report[2].replace(SHIM_IGNORED, "");
  if (unstarted >= 0) throw cannotStart({ ...launch, ...commandsOf(launch, server)[unstarted] }, "exec", errno);
  if (wasReadyBefore) throw readyWithoutServer();
  if (wasReadyAfter) throw leftTheForeground();
  if (!wasReady && /address already in use|EADDRINUSE/i.test(output)) throw addressInUse(output);
  const { startSeconds, stopSeconds } = server;
  return {
    output: text.replace(REPORT, ""),
    server: {
      ...{ startSeconds, stopSeconds, output, wasReady: !!wasReady, endedAlone: !!endedAlone, wasKilled: !!wasKilled },
      ending: status < 0 ? undefined : endingOf(status),
      helper: helperStatus < 0 ? undefined : { ending: endingOf(helperStatus), output: report[3] },
    },
  };
}

/** For a supervisor that is running, on Linux. `pid` is the server's, and that of its process group. */
export function serverOf(supervisor: number): { pid: number; hasClient: boolean } | undefined {
  const [, phase, pid] =
    /^(start|serve|stop) (\d+)/.exec(tolerating(() => readAll(`/proc/${supervisor}/comm`)) ?? "") ?? [];
  return +pid ? { pid: +pid, hasClient: phase === "serve" } : undefined;
}

export const STAY_IN_FOREGROUND = "The server's command must stay in the foreground: turn off its daemon mode, and " +
  'start the server itself, with no "&" and no launcher such as pg_ctl.';

function readyWithoutServer(): Refusal {
  return new Refusal(
    "define_invalid",
    "The server's ready command succeeded before the server was started, so it does not tell whether this server is ready",
    `Have it ask the server itself, at $${PORT_VARIABLE}. Another process may answer on a fixed port, and a file may be left from an earlier start.`,
  );
}

function leftTheForeground(): Refusal {
  return new Refusal(
    "define_invalid",
    "The server's command has ended, and its ready command still succeeds",
    STAY_IN_FOREGROUND,
  );
}

function addressInUse(output: string): Refusal {
  return new Refusal(
    "environment",
    `The server could not listen, since its address was in use${showOutput(output)}`,
    `Have it listen on $${PORT_VARIABLE}, and set SO_REUSEADDR, since it starts there many times in a row.`,
  );
}
