// One run of a command under a gate, with every change that it makes to the state.
import { type Bytes, fromText, toText } from "../../ffi/bytes.ts";
import { GATE_VARIABLE, listenOn } from "../../ffi/channel.ts";
import { SystemError, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, close, remove } from "../../ffi/files.ts";
import { type Printed, Signal } from "../../ffi/process.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import type { Observe } from "../define/settings.ts";
import type { Outcome, Recording } from "../journal/journal.ts";
import { type CommandSetting, timedOut } from "../process/command.ts";
import { describeProcess, Keeper, type Launch, type PrivateMount } from "../process/keeper.ts";
import { canLoadShim, findProgram, refuseShimless } from "../process/shimless.ts";
import { readReport, secondsAround, type Served, supervised } from "../process/supervisor.ts";
import { withElf } from "../site/elf.ts";
import type { Snapshot } from "../state/disk/read_tree.ts";
import type { Spool } from "../state/disk/stores.ts";
import type { BackEnd } from "../state/state_directory.ts";
import { variableOf, withVariables } from "../support/environment.ts";
import { Refusal } from "../support/refusal.ts";
import { some } from "../support/words.ts";
import { CallScheduler, type Gate } from "./call_scheduler.ts";
import { commandFilter, inspectCall } from "./command_calls.ts";
import { KernelGate } from "./kernel_gate.ts";
import { inspectLock, LOCK_CALLS } from "./lock_calls.ts";
import { Mirror } from "./mirror.ts";
import { protecting } from "./protect.ts";
import { Recorder, type RecorderHooks } from "./recorder.ts";
import { directoryScope } from "./scope.ts";
import { seccompFilter } from "./seccomp.ts";
import { type End, serveBoth, serveUntilDone, type Started, type UsualSeconds } from "./serve.ts";
import { describeSurvivors, refuseHiddenSurvivors } from "./survivors.ts";
import { NATIVE_SYSCALLS, WITH_EVERY_READ, WITH_READS } from "./syscalls.ts";

export interface RecordingPlan
  extends Pick<RecorderHooks, "killSwitch" | "injector" | "noHooks" | "guard" | "seesReads" | "trapsStoresTo"> {
  /** For a command that is not the operation, and is followed only so that its writes are known for its own. */
  unjudged?: { seesReads: boolean };
  /** Default: "operation". */
  role?: string;
  argv: readonly string[];
  marker?: string;
  keepsStdout?: boolean;
  /** Runs while the injector holds the command, or else after it. Only under the kernel gate. */
  rival?: { role: string; argv: readonly string[]; usualSeconds: UsualSeconds };
  /** Whether a command that takes too long is killed and recorded as hung, and not refused. */
  mayHang?: boolean;
  /** How long what outlives the command may go without a call before it is killed. Default: a second. */
  quietSeconds?: number;
  observe: Observe;
  shimPath: string;
  directory: Pick<BackEnd, "root" | "storage"> & { mount?: PrivateMount };
  watchdog?: number;
  /** Real paths that the operation must not change. */
  protect?: readonly Bytes[];
  /** What is on disk now. */
  start: Snapshot;
  spool: Spool;
  setting: CommandSetting;
  onProgress?(calls: number): void;
}

export type ServedOutcome = Outcome & { server?: Served };
export type ServedRecording = Recording & ServedOutcome & { rival?: ServedOutcome };

const PRELOAD_VARIABLE = IS_MACOS ? "DYLD_INSERT_LIBRARIES" : "LD_PRELOAD";
/** On macOS the socket needs a path, and one in TMPDIR could be too long for an address. */
const GATE_PREFIX = IS_MACOS ? "/tmp/sideeye-" : "sideeye-";

/** Nothing that the operation started is alive when this returns or throws. */
export async function record(plan: RecordingPlan): Promise<ServedRecording> {
  const cleanUps: (() => void)[] = [];
  try {
    return await recordWith(plan, (cleanUp) => cleanUps.unshift(cleanUp));
  } catch (error) {
    throw error instanceof SystemError ? cannotFollow(error) : error;
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

async function recordWith(plan: RecordingPlan, defer: (cleanUp: () => void) => void): Promise<ServedRecording> {
  const { argv, observe, setting, directory, guard, unjudged, seesReads, injector, rival } = plan,
    role = plan.role ?? "operation";
  const server = setting.server && { ...setting.server, race: rival && `sideeye-race-${crypto.randomUUID()}` };
  const [program] = server?.command ?? argv;
  if (observe === "wrappers" && !unjudged) {
    const where = [program, setting.cwd ?? ".", toText(variableOf(setting.environment, "PATH") ?? "")] as const;
    if (IS_MACOS) refuseShimless(...where);
    else if (isStatic(findProgram(...where))) throw shimNeverLoaded(program);
  }
  const ShimGate = observe === "wrappers" ? (await import("./shim_gate.ts")).ShimGate : undefined;
  const gateName = observe === "wrappers" ? `${GATE_PREFIX}${crypto.randomUUID()}` : undefined;
  const listener = gateName === undefined ? undefined : listenOn(gateName);
  if (listener !== undefined) defer(() => close(listener));
  if (IS_MACOS && gateName) defer(() => tolerating(() => remove(BY_PATH, gateName)));
  const mirror = new Mirror(plan.start, plan.spool);
  defer(() => guard?.end(mirror));
  defer(() => mirror.close());
  const commands: (Started & { launch: Launch })[] = [], startTime = performance.now();
  const printed = (): Printed => commands[0].keeper.printed();
  const recorder = new Recorder(mirror, protecting(directoryScope(directory, mirror), plan.protect ?? []), {
    ...{ printed, killSwitch: plan.killSwitch, injector, guard, seesReads },
    noHooks: plan.noHooks,
    trapsStoresTo: observe === "wrappers" ? undefined : plan.trapsStoresTo,
    isUnjudged: unjudged !== undefined,
    distrustsGate: observe === "wrappers" && !unjudged,
  });
  defer(() => recorder.stacks.close());
  const scheduler = new CallScheduler(recorder);
  defer(() => scheduler.abandon());
  const start = (role: string, argv: readonly string[]): Started => {
    const launch = { role, argv, ...launchFor(plan, gateName) };
    const keeper = new Keeper(setting.keeperPath, {
      ...supervised(launch, server, setting.keeperPath),
      isAwaitedLater: true,
    });
    defer(() => keeper.close());
    if (!unjudged && observe !== "supervised" && !IS_MACOS) recorder.stacks.readAhead(fromText(plan.shimPath));
    keeper.awaitStart();
    const gate: Gate = listener === undefined
      ? new KernelGate(keeper, recorder, scheduler)
      : new ShimGate!(listener, keeper, recorder, scheduler);
    if (gate instanceof KernelGate && unjudged && guard) gate.onCall = (...call) => inspectCall(guard, ...call);
    if (gate instanceof KernelGate && !unjudged && guard && setting.isConcurrent) {
      gate.onCall = (...call) => inspectLock(guard, ...call);
    }
    if (gate instanceof KernelGate && rival) gate.role = role;
    return commands[commands.push({ keeper, gate, launch }) - 1];
  };

  const first = start(role, argv), { keeper, gate } = first;
  const serving = {
    recorder,
    setting: { ...setting, timeoutSeconds: setting.timeoutSeconds + secondsAround(server) },
    quietSeconds: unjudged ? 0 : plan.quietSeconds ?? 1,
    onProgress: plan.onProgress,
  };
  let leftovers: ReturnType<typeof describeSurvivors>, end: End, hasHung: boolean[], seconds: number;
  try {
    injector?.onStart?.({ pid: keeper.pid, tids: () => gate.tids!, printed });
    end = await (rival
      ? serveBoth(
        first,
        () => start(rival.role, rival.argv),
        rival.usualSeconds,
        scheduler,
        serving,
      )
      : serveUntilDone(first, serving));
    seconds = (performance.now() - startTime) / 1000;
    if (end === "late" && keeper.ending && !plan.mayHang && !rival) throw neverQuiet(keeper, setting);
    const alive = commands.flatMap(({ keeper, gate }) => [...keeper.survivors(), ...gate.pids ?? []]);
    const survivors = recorder.isKilling ? [] : [...new Set(alive)];
    if (!unjudged) refuseHiddenSurvivors(survivors);
    leftovers = describeSurvivors(survivors, recorder);
    hasHung = commands.map(({ keeper }) => end === "late" && !keeper.ending);
  } finally {
    for (const { gate } of commands) gate.close();
  }
  if (end === "late" && !plan.mayHang) throw timedOut(role, setting, keeper.close());
  if (ShimGate && gate instanceof ShimGate && !gate.hasShimLoaded && !unjudged) throw shimNeverLoaded(program);
  scheduler.close();
  const journal = recorder.finish(),
    [own, ofRival] = commands.map(({ keeper, launch }, index): ServedOutcome => ({
      ending: keeper.ending ?? { signal: Signal.SIGKILL },
      ...readReport(keeper.close(), launch, server),
      markers: keeper.printed().markers,
      stdout: keeper.stdout,
      hasHung: hasHung[index],
    }));
  return { ...journal, ...leftovers, ...own, rival: ofRival, observe, seconds, wasKilled: recorder.isKilling };
}

function launchFor(plan: RecordingPlan, gateName?: string): Omit<Launch, "role" | "argv"> {
  const { marker, keepsStdout, watchdog, directory: { mount }, setting: { cwd }, unjudged, injector, seesReads } = plan;
  const calls = injector?.seesReads ? WITH_EVERY_READ : seesReads ? WITH_READS : NATIVE_SYSCALLS;
  const filter = gateName
    ? undefined
    : unjudged
    ? commandFilter(true, unjudged.seesReads)
    : seccompFilter(plan.setting.isConcurrent ? new Map([...calls, ...LOCK_CALLS]) : calls);
  return {
    mount,
    watchdog,
    marker,
    keepsStdout,
    cwd,
    filter,
    environment: environmentFor(plan, gateName),
    waitsForTracer: !gateName,
  };
}

/** Setup and checks may be any program. Beside a server, the supervisor loads the shim, which then sees to this. */
function wouldDyldAbort({ argv: [program], setting: { cwd = ".", environment, server } }: RecordingPlan): boolean {
  if (!IS_MACOS || server) return false;
  const path = findProgram(program, cwd, toText(variableOf(environment, "PATH") ?? ""));
  return path !== undefined && !canLoadShim(path);
}

function environmentFor(plan: RecordingPlan, gateName?: string): Bytes[] {
  const { observe, shimPath, setting } = plan, environment = forTracing(setting.environment);
  return withVariables(environment, {
    ...observe === "supervised" || wouldDyldAbort(plan)
      ? {}
      : { [PRELOAD_VARIABLE]: extended(environment, PRELOAD_VARIABLE, fromText(shimPath)) },
    ...gateName ? { [GATE_VARIABLE]: gateName } : {},
  });
}

/** AddressSanitizer refuses to come after a preloaded library, and LeakSanitizer needs ptrace for itself. */
export function forTracing(environment: readonly Bytes[]): Bytes[] {
  return withVariables(environment, {
    ASAN_OPTIONS: extended(environment, "ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0"),
    LSAN_OPTIONS: extended(environment, "LSAN_OPTIONS", "detect_leaks=0"),
  });
}

function extended(environment: readonly Bytes[], name: string, value: Bytes): Bytes {
  return [variableOf(environment, name), value].filter(Boolean).join(":");
}

/** Run unseen, it could destroy files outside the state, and would get no verdict anyway. */
function isStatic(program: string | undefined): boolean {
  const PT_INTERP = 3;
  try {
    // The dynamic loader has no interpreter either, and does preload.
    return !/\/ld-[^/]*$/.test(program!) &&
      withElf(fromText(program!), ({ segments }) => segments.every(({ type }) => type !== PT_INTERP));
  } catch {
    return false;
  }
}

function neverQuiet(keeper: Keeper, { timeoutSeconds }: CommandSetting): Refusal {
  return new Refusal(
    "state_not_quiescent",
    `The operation exited, but after ${timeoutSeconds} s the state was still being changed by ` +
      some(keeper.survivors().map(describeProcess)),
    "Have the operation wait for that process or stop it, or turn it off for this test.",
  );
}

function shimNeverLoaded(program: string): Refusal {
  return new Refusal(
    "no_shim_marker",
    `The shim does not load into "${program}", so under --observe wrappers none of its calls can be seen`,
    IS_MACOS
      ? "macOS inserts no library into Apple's own programs, hardened ones or scripts without a #! line. " +
        "Use a build from Homebrew or from source."
      : "It may be statically linked or setuid. Use --observe syscalls, which needs ptrace.",
  );
}

export function cannotFollow(error: SystemError): Refusal {
  return new Refusal(
    "state_unsnapshotable",
    `Cannot keep up with the operation's changes (${error.message})`,
    "Check that the work directory has space, and that you can read what the operation writes.",
  );
}
