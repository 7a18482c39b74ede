// Later calls that may have dealt with a failure in another way. They never close an event.
import { getOrMake } from "../../support/maps.ts";
import type { Candidate } from "../model/analysis.ts";
import { briefReferenceTo, type ResultState } from "../model/entry.ts";
import { type Call, resultOf } from "./call_table.ts";
import { countAfter, countUpTo } from "./order.ts";

interface Claim {
  kind: number | undefined;
  position: number;
}

/** Calls in record order, from which those of one kind can be left out without looking at each. */
class Related {
  readonly calls: Call[] = [];
  readonly #kindOf: (call: Call) => number | undefined;
  /** Only for the kinds that will be asked about. */
  readonly #byKind = new Map<number | undefined, Call[] | undefined>();
  /** For each call, the number of its run of calls of one kind; and for each run, where it ends. */
  readonly #runs: number[] = [];
  readonly #runEnds: number[] = [];
  /** The earliest claim, and the earliest of another kind. Any call differs in kind from one of them. */
  #earliest: Claim[] = [];

  constructor(kindOf: (call: Call) => number | undefined) {
    this.#kindOf = kindOf;
  }

  /** Comes before any call is added. */
  expect(failed: Call): void {
    this.#byKind.set(this.#kindOf(failed), undefined);
  }

  add(call: Call): void {
    const last = this.calls.at(-1), kind = this.#kindOf(call);
    const run = last && this.#kindOf(last) === kind ? this.#runs.at(-1)! : this.#runEnds.length;
    this.#runEnds[run] = this.calls.push(call);
    this.#runs.push(run);
    // An array that starts empty takes room for 17 at its first push.
    if (this.#byKind.has(kind) && !this.#byKind.get(kind)?.push(call)) this.#byKind.set(kind, [call]);
  }

  /** Counts the calls after `position` that are of another kind than `failed`, and remembers that they are wanted. */
  claim(failed: Call, position: number): number {
    const kind = this.#kindOf(failed);
    if (position < (this.#earliest[1]?.position ?? Infinity)) {
      const [first, ...later] = [...this.#earliest, { kind, position }].sort((a, b) => a.position - b.position);
      this.#earliest = [first, ...later.filter((claim) => claim.kind !== first.kind).slice(0, 1)];
    }
    return countAfter(this.calls, position) - countAfter(this.#byKind.get(kind), position);
  }

  *others(failed: Call, position: number): Generator<Call, undefined> {
    const kind = this.#kindOf(failed);
    for (let at = countUpTo(this.calls, position); at < this.calls.length;) {
      if (this.#kindOf(this.calls[at]) === kind) at = this.#runEnds[this.#runs[at]];
      else yield this.calls[at++];
    }
  }

  claimed(): Call[] {
    return this.calls.filter((call) =>
      this.#earliest.some(({ kind, position }) => kind !== this.#kindOf(call) && call.messageIndex > position)
    );
  }
}

const signatureOf = (call: Call): number | undefined => call.signature;
const requestOf = (call: Call): number | undefined => call.request;

export class FollowUps {
  readonly #byRequest = new Map<number, Related>();
  /** Calls with the same request are left to the other list, so none is counted twice. */
  readonly #byFile = new Map<number, Related>();

  /** `failed` are the calls that will be asked about. */
  constructor(calls: readonly Call[], failed: readonly Call[]) {
    const withIntent = new Set(calls.filter(({ request, signature }) => request !== signature).map(requestOf));
    for (const call of failed) {
      const { request, file } = call;
      if (withIntent.has(request)) getOrMake(this.#byRequest, request!, () => new Related(signatureOf)).expect(call);
      if (file !== undefined) getOrMake(this.#byFile, file, () => new Related(requestOf)).expect(call);
    }
    for (const call of this.#byRequest.size + this.#byFile.size ? calls : []) {
      if (call.request === undefined || !resultOf(call)) continue;
      for (const related of this.#listsOf(call)) related?.add(call);
    }
  }

  /** Counts an event's candidates, and notes them for {@link distinctStates}. */
  claim(failed: Call | undefined, position: number): number {
    return this.#listsOf(failed).reduce((sum, related) => sum + (related?.claim(failed!, position) ?? 0), 0);
  }

  *after(failed: Call | undefined, position: number): Generator<Candidate> {
    const [ofRequest, ofFile] = this.#listsOf(failed).map((related) => related?.others(failed!, position));
    for (let a = ofRequest?.next().value, b = ofFile?.next().value; a || b;) {
      if (a && (!b || a.messageIndex < b.messageIndex)) {
        yield candidateOf(a, "only-i");
        a = ofRequest!.next().value;
      } else {
        yield candidateOf(b!, "same-file");
        b = ofFile!.next().value;
      }
    }
  }

  /** The state of each call that is a candidate of any event. */
  distinctStates(): ResultState[] {
    const calls = [...this.#byRequest.values(), ...this.#byFile.values()].flatMap((related) => related.claimed());
    return Array.from(new Set(calls), (call) => resultOf(call)!.state);
  }

  #listsOf(call: Call | undefined): (Related | undefined)[] {
    if (call?.request === undefined) return [];
    return [this.#byRequest.get(call.request), call.file === undefined ? undefined : this.#byFile.get(call.file)];
  }
}

function candidateOf(call: Call, relation: Candidate["relation"]): Candidate {
  const result = resultOf(call)!;
  return { relation, state: result.state, call: briefReferenceTo(call), result: briefReferenceTo(result) };
}
