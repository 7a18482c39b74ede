// One command and everything that it starts. ffi/keeper.c is the other end.
import { type Bytes, fromText, toArray, toText } from "../../ffi/bytes.ts";
import { errorText, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, close, closing, list, Open, open, read, readAll, STREAM, write } from "../../ffi/files.ts";
import { familyOf, nameOfProcess } from "../../ffi/macos.ts";
import { awaitReadable, hangUp, kill, Output, type Printed, reap, Signal, spawnKeeper } from "../../ffi/process.ts";
import { IS_MACOS } from "../../ffi/system.ts";
import { stopBytes } from "../../ffi/trace.ts";
import { LIMITS } from "../support/limits.ts";
import { getOrMake } from "../support/maps.ts";
import type { Ending } from "../support/refusal.ts";
import { cannotStart } from "./cannot_start.ts";

/** The command alone sees the directory `copy` at `place`. */
export interface PrivateMount {
  copy: Bytes;
  place: Bytes;
}

export interface Launch {
  /** What the command is to the user, such as "check". */
  role: string;
  argv: readonly string[];
  environment: readonly Bytes[];
  cwd?: string;
  marker?: string;
  /** For {@link Keeper.stdout}. */
  keepsStdout?: boolean;
  mount?: PrivateMount;
  /** A seccomp program, installed just before exec. */
  filter?: Uint8Array;
  /** Holds the command before exec, until {@link Keeper.release}. */
  waitsForTracer?: boolean;
  /** The command gets this process's streams and process group, and outlives it. */
  isForeground?: boolean;
  /** The keeper stays when the command has ended, for {@link Keeper.repeat}. */
  repeats?: boolean;
  /** The keeper traces the command. This gets each stop as `lastStop`, and returns any result in place of the call's. */
  answer?(): number | undefined;
  /** The command starts only if this process dies before {@link Keeper.release}. */
  isWatchdog?: boolean;
  /** A watchdog's descriptor, for the keeper to hold open. */
  watchdog?: number;
  /** The caller has other work meanwhile, and calls {@link Keeper.awaitStart} itself. */
  isAwaitedLater?: boolean;
}

const Notice = {
  STARTED: 1,
  BAD_DIRECTORY: 2,
  FILTER_REFUSED: 3,
  EXEC_FAILED: 4,
  EXITED: 5,
  EXITED_LEAVING_OTHERS: 6,
  MOUNT_REFUSED: 7,
  CALL: 8,
};
const PROCEED = 1;

/** The kernel will not let this process use ptrace or seccomp. */
export class GateDenied extends Error {
  override name = "GateDenied";
}

/** The kernel will not give a command a mount namespace of its own. */
export class MountDenied extends Error {
  override name = "MountDenied";
}

export function endingOf(waitStatus: number): Ending {
  return waitStatus & 0x7f ? { signal: waitStatus & 0x7f } : { code: (waitStatus >> 8) & 0xff };
}

export class Keeper {
  /** The command's process id. */
  pid = 0;
  ending?: Ending;
  /** Whether the command and all its descendants are gone. */
  isDone = false;
  /** Once it is closed. It is cut off at the limit. */
  stdout?: Uint8Array;
  readonly control: number;
  readonly #launch: Launch;
  readonly keeperPid: number;
  readonly #output?: Output;
  #leftOthers = false;
  #tail?: string;
  #printed: Printed = { size: 0, markers: 0 };

  constructor(keeperPath: string, launch: Launch) {
    this.#launch = launch;
    this.#output = launch.isForeground || launch.isWatchdog
      ? undefined
      : new Output(fromText(launch.marker ?? ""), launch.keepsStdout ? LIMITS.outputBytes : 0);
    try {
      const { pid, control } = spawnKeeper(fromText(keeperPath), this.#output, launch.watchdog);
      [this.keeperPid, this.control] = [pid, control];
    } catch (error) {
      this.#output?.close();
      throw error;
    }
    try {
      write(this.control, encodeLaunch(launch), STREAM);
      if (!launch.isAwaitedLater) this.awaitStart();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Throws where the command could not start. */
  awaitStart(): void {
    while (!this.pid && !this.isDone) this.#readNotice();
  }

  release(): void {
    write(this.control, Uint8Array.of(1), STREAM);
  }

  /** Whether the command has ended, and left the keeper with nothing to look after. */
  get isIdle(): boolean {
    return this.ending !== undefined && !this.#leftOthers && !this.isDone;
  }

  /** Runs the command again. Only for a keeper that repeats and is idle. */
  repeat(): void {
    this.ending = undefined;
    this.release();
  }

  /** The end of the output since the last call of this. */
  takeOutput(): string {
    return this.#output?.take() ?? "";
  }

  /** Takes the keeper's news, waiting up to `milliseconds` for some. Throws where the command could not start. */
  listen(milliseconds: number): void {
    // A command that makes call after call must not keep the caller from its deadline.
    for (let wait = milliseconds, taken = 0; taken < 64 && !this.isDone; taken++, wait = 0) {
      if (!awaitReadable([this.control], wait).length) return;
      this.#readNotice();
    }
  }

  /** Bytes count only where they are kept. */
  printed(): Printed {
    const { marker, keepsStdout } = this.#launch;
    if (this.#tail !== undefined || !this.#output || (marker === undefined && !keepsStdout)) return this.#printed;
    const { size, markers } = this.#output.printed();
    return this.#printed = { size: keepsStdout ? size : 0, markers };
  }

  /** The processes that outlived the command, and still run. */
  survivors(): number[] {
    if (this.isDone || !this.#leftOthers) return [];
    if (IS_MACOS) return familyOf(this.keeperPid);
    const children = new Map<number, number[]>();
    for (const name of closing(open(BY_PATH, "/proc", Open.READ | Open.DIRECTORY), list)) {
      const fields = /^\d+$/.test(name) &&
        tolerating(() => readAll(`/proc/${name}/stat`))?.match(/.*\) (\S) (\d+)(?: \S+){15} (\d+)/s);
      // A process whose first thread has ended looks like a zombie while its other threads run.
      if (fields && (fields[1] !== "Z" || +fields[3] > 1)) getOrMake(children, +fields[2], () => []).push(+name);
    }
    const below = (pid: number): number[] => (children.get(pid) ?? []).flatMap((child) => [child, ...below(child)]);
    return below(this.keeperPid);
  }

  /** Has the keeper kill whatever is left, and does not wait. */
  hangUp(): void {
    if (this.#tail === undefined) hangUp(this.control);
  }

  /** Kills whatever is left, waits until it is gone, and returns the end of the output. */
  close(): string {
    if (this.#tail !== undefined) return this.#tail;
    this.hangUp();
    // In the foreground the keeper became the command, and its tracer has seen to it.
    if (!this.#launch.isForeground) reap(this.keeperPid);
    close(this.control);
    this.isDone = true;
    this.printed();
    if (this.#launch.keepsStdout) this.stdout = this.#output?.stdout();
    this.#tail = this.#output?.take() ?? "";
    this.#output?.close();
    return this.#tail;
  }

  #readNotice(): void {
    const notice = new Int32Array(2);
    if (tolerating(() => read(this.control, new Uint8Array(notice.buffer), STREAM)) !== notice.byteLength) {
      this.isDone = true;
      // Someone killed the keeper. On Linux the command dies with it.
      if (IS_MACOS && !this.ending) familyOf(this.keeperPid).forEach(kill);
      this.ending ??= { signal: Signal.SIGKILL };
      return;
    }
    const [kind, value] = notice;
    if (kind === Notice.STARTED) this.pid = value;
    else if (kind === Notice.CALL) this.#answerCall();
    else if (kind === Notice.FILTER_REFUSED) {
      throw new GateDenied(`${this.#launch.answer ? "ptrace or seccomp" : "seccomp"}: ${errorText(value)}`);
    } else if (kind === Notice.MOUNT_REFUSED) throw new MountDenied(errorText(value));
    else if (kind === Notice.BAD_DIRECTORY || kind === Notice.EXEC_FAILED) {
      throw cannotStart(this.#launch, kind === Notice.BAD_DIRECTORY ? "cwd" : "exec", value);
    } else [this.ending, this.#leftOthers] = [endingOf(value), kind === Notice.EXITED_LEAVING_OTHERS];
  }

  #answerCall(): void {
    if (tolerating(() => read(this.control, stopBytes, STREAM)) !== stopBytes.length) return;
    const answer = Int32Array.of(this.#launch.answer!() ?? PROCEED);
    tolerating(() => write(this.control, new Uint8Array(answer.buffer), STREAM));
  }
}

export function processName(pid: number): string {
  if (IS_MACOS) return toText(nameOfProcess(pid) ?? "?");
  return toText(tolerating(() => readAll(`/proc/${pid}/comm`))?.replace(/\n$/, "") ?? "?");
}

export function describeProcess(pid: number): string {
  return `${processName(pid)} (pid ${pid})`;
}

function encodeLaunch({ argv, environment, cwd = "", filter = new Uint8Array(), ...launch }: Launch): Uint8Array {
  const { copy = "", place = "" } = launch.mount ?? {};
  const text = toArray([fromText(cwd), copy, place, ...argv.map(fromText), ...environment, ""].join("\0"));
  // In the order of `launch_flags` in keeper.h.
  const flags = [launch.waitsForTracer, launch.isForeground, launch.repeats, launch.answer, launch.isWatchdog]
    .reduce((flags, isSet, bit) => isSet ? flags | 1 << bit : flags, 0);
  const header = Uint32Array.of(flags, argv.length, environment.length, filter.length, text.length);
  const message = new Uint8Array(header.byteLength + filter.length + text.length);
  message.set(new Uint8Array(header.buffer));
  message.set(filter, header.byteLength);
  message.set(text, header.byteLength + filter.length);
  return message;
}
