// Runs one command in a sandbox: start it empty, prove it from the host, send the command, and destroy it.
import { messageOf, Refusal } from "../../support/refusal.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { destroy, newId, recordProcesses } from "./destroy.ts";
import { READY, scriptFor } from "./start_script.ts";
import { gvisor } from "./gvisor.ts";
import { Output } from "./output.ts";
import type { Launch, Runtime, SandboxPlan, SandboxResult } from "./plan.ts";
import { ensure } from "./processes.ts";
import { findProgram, isNativeProgram } from "./programs.ts";
import { denialOf } from "./user_namespaces.ts";
import { viewOf } from "./view.ts";

const RUNTIMES = { gvisor, bubblewrap };
const STDOUT_BYTES = 16 * 2 ** 20, STDERR_BYTES = 8 * 2 ** 10;
const START_MS = 30_000, DRAIN_MS = 2000, LONGEST_TIMER_MS = 2 ** 31 - 1;
const KILLED = 137;
const NOT_PROVEN = "The sandbox was stopped before its proof, and nothing ran.";

/** Throws a Refusal where there is no proof. Nothing of the sandbox is alive afterwards. */
export async function runInSandbox(plan: SandboxPlan): Promise<SandboxResult> {
  if (plan.signal?.aborted) return { ending: "cancelled", code: KILLED, stdout: "", stderrTail: "", proof: NOT_PROVEN };
  const runtime = RUNTIMES[plan.kind], program = programOf(runtime), script = scriptFor(plan);
  const id = newId(), directory = `${Deno.realPathSync(plan.control)}/${id}`;
  Deno.mkdirSync(directory, { mode: 0o700 });
  let launch: Launch, child: Deno.ChildProcess;
  try {
    launch = { program, id, directory, view: viewOf(plan, directory), network: plan.network };
    child = start([program, ...runtime.prepare(launch)]);
  } catch (error) {
    await destroy(directory);
    throw error instanceof Refusal ? error : notStarted(runtime, program, messageOf(error));
  }
  return await supervise(plan, launch, child, script);
}

function programOf(runtime: Runtime): string {
  if (Deno.build.os !== "linux") throw new Refusal("environment", "The sandbox needs Linux", "Run this on Linux.");
  const program = findProgram(runtime.program);
  const install = `Install ${runtime.program} (on Debian and Ubuntu, the package ${runtime.package}).`;
  if (!program) throw unproven(runtime, `"${runtime.program}" is not on PATH`, install);
  if (!isNativeProgram(program)) throw unproven(runtime, `"${program}" is a script`, install);
  return program;
}

function unproven({ program }: Runtime, fault: string, nextStep: string): Refusal {
  return new Refusal("environment", `Could not prove the ${program} sandbox, so nothing ran: ${fault}`, nextStep);
}

/** For a runtime that is installed, at `path`. */
function notStarted(runtime: Runtime, path: string, fault: string): Refusal {
  const denial = denialOf(path, fault);
  if (denial) return unproven(runtime, `${fault}, since ${denial.cause}`, denial.remedy);
  const other = runtime === gvisor ? "bubblewrap" : "gvisor";
  const nextStep = `See that "${path}" works here: it needs user namespaces, which a container often denies. ` +
    `Or try "sideeye shadow config repair.sandbox ${other}".`;
  return unproven(runtime, fault, nextStep);
}

function start(argv: string[]): Deno.ChildProcess {
  // runsc has no flag for dying with its parent.
  const setpriv = findProgram("setpriv");
  const [program, ...args] = setpriv ? [setpriv, "--pdeathsig", "KILL", ...argv] : argv;
  const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  // Detached, so that Ctrl-C reaches Sideeye alone, and is not taken for the command's own ending.
  return new Deno.Command(program, { args, cwd: "/", clearEnv: true, detached: true, ...streams }).spawn();
}

async function supervise(
  plan: SandboxPlan,
  launch: Launch,
  child: Deno.ChildProcess,
  script: string,
): Promise<SandboxResult> {
  const runtime = RUNTIMES[plan.kind], stdin = child.stdin.getWriter();
  const stdout = new Output(child.stdout, "first", READY.length + STDOUT_BYTES);
  const stderr = new Output(child.stderr, "last", STDERR_BYTES);
  const over = new AbortController(), stop = Promise.withResolvers<"timed-out" | "cancelled">();
  plan.signal?.addEventListener("abort", () => stop.resolve("cancelled"), { signal: over.signal });
  const stopAfter = (ms: number) => setTimeout(() => stop.resolve("timed-out"), Math.min(ms, LONGEST_TIMER_MS));
  let timer = stopAfter(START_MS), proof = NOT_PROVEN, fault: string | undefined;

  async function proveAndRun(): Promise<"exited"> {
    recordProcesses(launch.directory, child.pid);
    await stdout.spoken;
    ensure(stdout.text === READY, "it did not start");
    const sentence = await runtime.prove(launch, child.pid, over.signal);
    over.signal.throwIfAborted();
    recordProcesses(launch.directory, child.pid);
    proof = sentence;
    clearTimeout(timer);
    timer = stopAfter(plan.timeoutSeconds * 1000);
    // A broken pipe shows in the exit status.
    await stdin.write(new TextEncoder().encode(script)).then(() => stdin.close()).catch(() => {});
    await child.status;
    return "exited";
  }

  const ending = await Promise.race([stop.promise, proveAndRun()]).catch((error) => void (fault = messageOf(error)));
  over.abort();
  clearTimeout(timer);
  const left = await destroy(launch.directory);
  await Promise.all([stdin.abort().catch(() => {}), stdout.close(DRAIN_MS), stderr.close(DRAIN_MS)]);
  if (left.length) {
    child.unref();
    throw new Refusal("environment", `Could not remove ${left.join(", ")}`, "Remove that by hand.");
  }
  const { code } = await child.status;
  if (!ending || ending === "timed-out" && proof === NOT_PROVEN) {
    const complaint = stderr.text.trim().split("\n").slice(-3).join(" ");
    throw notStarted(runtime, launch.program, (fault ?? "it did not start in time") + (complaint && ` (${complaint})`));
  }
  const output = { stdout: stdout.text.slice(READY.length), stderrTail: stderr.text };
  return { ending, code: ending === "exited" ? code : KILLED, ...output, proof };
}
