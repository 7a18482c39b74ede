// Shows a run's calls to an injector, and carries out its answers.
import type { Bytes } from "../../ffi/bytes.ts";
import { Errno, tolerating } from "../../ffi/errno.ts";
import { BY_PATH, type FileStatus, stat } from "../../ffi/files.ts";
import type { Call } from "../journal/journal.ts";
import type { Range } from "../journal/tree/content.ts";
import type { StackTaker } from "../site/stacks/stacks.ts";
import { dirname, join } from "../support/paths.ts";
import type { Injector, Returned, StoppedCall } from "./injector.ts";
import type { Mirror } from "./mirror.ts";
import { absolutePathOf, type Place, release, statusOfTarget } from "./place.ts";
import type { Turn } from "./recorder.ts";
import { type Caller, durabilityOfOpen, madeCall, opOf, type Request, type Source, type Target } from "./request.ts";
import { type Decoded, NATIVE_SYSCALLS, O_APPEND, READ_CALLS, targetOfRead } from "./syscalls.ts";
import type { TracedThread } from "./traced_thread.ts";

/** The result is undefined where the thread died inside the call. The call's places must still be held. */
export type AfterInjection = (result: number | undefined) => void;

interface Run {
  mirror: Mirror;
  root: Bytes;
  stacks: StackTaker;
  point(): number;
}

type Named = Pick<StoppedCall, "op" | "path" | "to" | "function" | "process" | "stack">;

export class Injection {
  readonly #injector: Injector;
  readonly #run: Run;
  /** By identity, for what the run has made outside the state. */
  readonly #homes = new Map<string, Bytes>();

  constructor(injector: Injector, run: Run) {
    this.#injector = injector;
    this.#run = run;
  }

  /** For a call in the state. */
  before(call: Call, caller: Caller, request: Request, operands: { place: Place }[]): AfterInjection | "hold" {
    const { op, path, to, function: name, process, stack } = call, places = operands.map(({ place }) => place);
    return this.#offer({ op, path, to, function: name, process, stack }, caller as TracedThread, request, places, {
      call,
    });
  }

  /** For a call outside the state on what the run made there, which may yet arrive. It takes over `places`. */
  aroundTemporary(caller: Caller, request: Request, places: Place[], inner?: Turn): Turn | undefined {
    const op = opOf(request), [first, second] = places, last = second ?? first;
    const isNew = makesName(request, last) || (request.action === "open" && request.truncates);
    const home = (isNew ? this.#homeOfName(request, last) : undefined) ?? this.#homeOf(first);
    if (!op || home === undefined) return undefined;
    const cancel = (): void => places.forEach(release);
    let after: AfterInjection;
    return {
      imports: false,
      cancel,
      begin: () => {
        const [path, to] = places.map(absolutePathOf), stack = this.#run.stacks.take(caller, madeCall(op, request));
        const named = { op, path, to, function: request.function, process: caller.process(), stack };
        const offered = this.#offer(named, caller as TracedThread, request, places, { home });
        if (offered === "hold") return offered;
        after = offered;
        return inner?.begin() ?? "run";
      },
      end: (outcome) => {
        try {
          inner?.end(outcome);
          after(typeof outcome === "number" ? outcome : undefined);
          const made = isNew && request.action !== "link" && statusNow(last);
          if (made) this.#homes.set(made.identity, home);
        } finally {
          cancel();
        }
      },
    };
  }

  /** For any call at its entry. Returns whether it was to read a file of the state, and has been made to fail. */
  failsRead(thread: TracedThread, number: number, decoded: Decoded): boolean {
    const read = this.#injector.seesReads && readOf(thread, number, decoded), { mirror, root, stacks } = this.#run;
    const status = read && statusOfTarget(thread, read.target);
    const id = status && status.kind === "file" ? mirror.known.get(status.identity) : undefined;
    if (!read || !status || id === undefined) return false;
    // Nothing is read from the disk at the end of a file.
    const left = read.source && bytesLeft(thread, read.source, status);
    if (left !== undefined && left <= 0) return false;
    const [path] = mirror.tree.pathsOf(id);
    if (!mirror.start.find(id) && mirror.start.lookup(path)?.kind !== "file") return false;
    const answer = this.#injector.before?.({
      ...{ op: "read", path: join(root, path), function: read.name, point: this.#run.point() },
      offset: left === undefined ? undefined : status.size - left,
      ...{ process: thread.process(), stack: stacks.take(thread, madeCall("read", read)) },
    });
    if (typeof answer !== "object" || !("error" in answer)) return false;
    thread.fail(Errno[answer.error]);
    return true;
  }

  #offer(
    named: Named,
    thread: TracedThread,
    request: Request,
    places: Place[],
    { home, call: numbered }: { home?: Bytes; call?: Call },
  ): AfterInjection | "hold" {
    const { mirror, point } = this.#run, [{ status }] = places, { payload } = request;
    const file = status?.kind === "file" ? status : undefined, id = file && mirror.known.get(file.identity);
    const descriptor = payload && thread.describe(request.target.fd);
    const call: StoppedCall = {
      ...named,
      home,
      point: point(),
      role: thread.role,
      creates: makesName(request, places.at(-1)!),
      truncates: request.truncates,
      file: file &&
        { ...file, content: mirror.tree.find(id ?? -1)?.content, contentAtStart: mirror.start.find(id ?? -1)?.content },
      range: file && (request.preallocates ?? rangeOfWrite(thread, request, file, descriptor)),
      isSynced: descriptor && !!(request.durability ?? durabilityOfOpen(descriptor.flags ?? 0)),
      sample: payload && ((offset) => thread.sample(payload, offset)),
    };
    const answer = this.#injector.before?.(call);
    if (answer === "hold") return answer;
    if (answer && "keeps" in answer) thread.shorten(payload!, answer.keeps);
    else if (answer) {
      thread.fail(Errno[answer.error]);
      if (numbered) numbered.injectedError = answer.error;
    }
    const source = home === undefined && places.length === 2 ? this.#homeOf(places[0]) : undefined;
    return (result) => {
      if (result === undefined) return;
      const resized = result < 0 ? [] : resizedBy(request, places);
      for (const { identity } of request.action === "unlink" ? resized : []) this.#homes.delete(identity);
      const arrivedFrom = result < 0 ? undefined : source;
      if (this.#injector.after?.(call, { result, resized, arrivedFrom }) === "linger") {
        thread.lingersSince = performance.now();
      }
    };
  }

  #homeOf(place: Place): Bytes | undefined {
    const { status } = place;
    if (status?.kind === "file" && !status.links) return dirname(absolutePathOf(place));
    return status && this.#homes.get(status.identity);
  }

  #homeOfName({ creates }: Request, place: Place): Bytes {
    const path = absolutePathOf(place);
    return creates === "unnamed" ? path : this.#homes.get(place.parent?.identity ?? "") ?? dirname(path);
  }
}

function makesName({ action, creates }: Request, { status, rest }: Place): boolean {
  if (creates === "unnamed") return status?.kind === "directory";
  return !status && rest === undefined && (!!creates || ["mkdir", "link", "symlink", "mknod"].includes(action));
}

function statusNow({ directory, name, follow }: Place): FileStatus | undefined {
  return tolerating(() => stat(directory, name, follow));
}

function resizedBy(request: Request, places: Place[]): Returned["resized"] {
  const { action, truncates, preallocates } = request, last = places.at(-1)!, { status } = last;
  if (action === "unlink" || action === "rename") {
    const isGone = status?.kind === "file" && status.links === 1 && !request.renameFlags;
    return isGone ? [{ identity: status.identity, size: 0 }] : [];
  }
  const setsSize = action === "open" ? truncates || !status : action === "resize" && !preallocates;
  const now = setsSize ? statusNow(last) : undefined;
  return now?.kind === "file" ? [now] : [];
}

function rangeOfWrite(
  thread: TracedThread,
  { payload, length, offset }: Request,
  file: FileStatus,
  { position = 0, flags = 0 }: ReturnType<Caller["describe"]> = {},
): Range | undefined {
  if (!payload) return undefined;
  const from = flags & O_APPEND ? file.size : offset ?? position;
  if (!("source" in payload)) return [from, from + length!];
  const source = tolerating(() => stat(BY_PATH, thread.pathTo(payload.source.fd), true));
  const left = source?.kind === "file" ? bytesLeft(thread, payload.source, source) : Infinity;
  return [from, from + Math.max(0, Math.min(payload.most, left))];
}

function bytesLeft(thread: TracedThread, { fd, offset }: Source, { size }: FileStatus): number {
  return size - (offset ?? thread.describe(fd).position ?? 0);
}

function readOf(
  thread: TracedThread,
  number: number,
  decoded: Decoded,
): { name: string; target: Target; source?: Source } | undefined {
  const reading = READ_CALLS.get(number), name = (reading ?? NATIVE_SYSCALLS.get(number))?.name;
  if (name === undefined) return undefined;
  const a = thread.argumentsOf(name), payload = typeof decoded === "object" && "payload" in decoded && decoded.payload;
  const source = reading?.sourceOf(a) ?? (payload && "source" in payload ? payload.source : undefined);
  const target = source ? { fd: source.fd } : targetOfRead(name, a);
  return target && { name, target, source };
}
