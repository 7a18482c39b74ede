// `--observe wrappers`: the preloaded shim asks before each call, over a connection of its own.
import { toText } from "../../ffi/bytes.ts";
import { accept, answer, descriptorState, receive } from "../../ffi/channel.ts";
import { BY_PATH, close, pathThrough, readLink, tryStat } from "../../ffi/files.ts";
import { awaitReadable } from "../../ffi/process.ts";
import { IS_MACOS, OWN_UID } from "../../ffi/system.ts";
import type { Frame } from "../../ffi/trace.ts";
import type { Process } from "../journal/journal.ts";
import { type Keeper, processName } from "../process/keeper.ts";
import { canLoadShim } from "../process/shimless.ts";
import { orUndefined } from "../support/fallible.ts";
import { getOrMake } from "../support/maps.ts";
import { resolve } from "../support/paths.ts";
import type { CallScheduler, Gate, PendingCall } from "./call_scheduler.ts";
import type { Recorder } from "./recorder.ts";
import type { Caller, Target } from "./request.ts";
import { Answer, parseShimMessage, parseShimResult } from "./shim_message.ts";

interface Connection {
  fd: number;
  pid: number;
  descriptors: number[];
  pending?: PendingCall;
}

export class ShimGate implements Gate {
  hasShimLoaded = false;
  readonly #listener: number;
  readonly #keeper: Keeper;
  readonly #recorder: Recorder;
  readonly #scheduler: CallScheduler;
  readonly #connections = new Map<number, Connection>();
  readonly #processes = new Map<number, Process>();

  constructor(listener: number, keeper: Keeper, recorder: Recorder, scheduler: CallScheduler) {
    this.#listener = listener;
    this.#keeper = keeper;
    this.#recorder = recorder;
    this.#scheduler = scheduler;
  }

  serve(): boolean {
    const [ready] = awaitReadable([...this.#connections.keys(), this.#listener, this.#keeper.control], 5);
    const connection = this.#connections.get(ready);
    if (connection?.pending) this.#onReturn(connection, connection.pending);
    else if (connection) this.#onRequest(connection);
    else if (ready === this.#listener) this.#accept();
    this.#scheduler.unblock();
    return connection !== undefined || ready === this.#listener;
  }

  close(): void {
    // A shim that loses its connection goes ahead, so the processes must be dead first.
    this.#keeper.close();
    for (const connection of this.#connections.values()) this.#drop(connection);
  }

  #accept(): void {
    const peer = accept(this.#listener);
    if (!peer) return;
    if (OWN_UID !== 0 && peer.uid !== OWN_UID) return close(peer.fd);
    this.#connections.set(peer.fd, { fd: peer.fd, pid: peer.pid, descriptors: [] });
  }

  #onRequest(connection: Connection): void {
    const { bytes, descriptors } = receive(connection.fd), message = parseShimMessage(bytes, descriptors);
    connection.descriptors = descriptors;
    if (message === "hello") {
      this.hasShimLoaded = true;
      this.#processes.delete(connection.pid);
      this.#recorder.stacks.forget(connection.pid);
    }
    if (message === "io_uring") this.#recorder.wasIoUringDenied = true;
    if (typeof message !== "object") return this.#pass(connection);
    if ("starts" in message) {
      return this.#pass(connection, canLoadShim(programAt(message.starts)) ? Answer.PASS : Answer.NO_SHIM);
    }
    // In another PID namespace, the thread's id means nothing here.
    const { pid } = connection,
      isOurId = IS_MACOS || typeof tryStat(BY_PATH, `/proc/${pid}/task/${message.thread}`) === "object";
    const tid = isOurId ? message.thread : pid;
    if ("unprotects" in message) {
      this.#recorder.mappings.unprotect(tid, message.unprotects);
      return this.#pass(connection);
    }
    if ("reads" in message) {
      if (this.#recorder.reads) this.#recorder.noteRead(this.#caller(pid, tid, message.frame), message.reads);
      return this.#pass(connection);
    }
    connection.pending = {
      gate: this,
      caller: this.#caller(pid, tid, message.frame),
      request: message.request,
      pass: () => this.#pass(connection),
      follow: () => answer(connection.fd, Answer.FOLLOW),
    };
    this.#scheduler.arrive(connection.pending);
  }

  #onReturn(connection: Connection, pending: PendingCall): void {
    this.#scheduler.leave(pending, parseShimResult(receive(connection.fd).bytes) ?? "died");
    if (this.#recorder.isKilling) return;
    this.#pass(connection);
    this.#scheduler.admit();
  }

  #pass(connection: Connection, reply: number = Answer.PASS): void {
    // Our copies go first: a lock that the caller then drops by closing must really be dropped.
    connection.descriptors.splice(0).forEach(close);
    answer(connection.fd, reply);
    this.#drop(connection);
  }

  #drop({ fd, descriptors }: Connection): void {
    [...descriptors, fd].forEach(close);
    this.#connections.delete(fd);
  }

  #caller(pid: number, tid: number, frame: Frame): Caller {
    return {
      tid,
      hasCompany: true,
      isCheapToDescribe: true,
      process: () => getOrMake(this.#processes, pid, () => ({ pid, name: processName(pid) })),
      pathTo: pathThrough,
      describe: descriptorState,
      frame: () => frame,
    };
  }
}

function programAt({ fd, path = "" }: Target): string {
  return resolve(toText(orUndefined(() => readLink(BY_PATH, pathThrough(fd))) ?? "/"), toText(path));
}
