// What each fault is called, in every format. No output chooses between "a kill" and anything else by itself.
import type { ReportedFault } from "../../../engine/define/faults.ts";
import type { Injected } from "../../../engine/faults/model/explanation.ts";
import type { Exhibit } from "../../../engine/report/schema.ts";
import { count } from "../../../engine/support/words.ts";

export interface FaultWords {
  /** A noun phrase: "a kill". */
  event: string;
  /** Opens a sentence about the command: "Killed". */
  struck: string;
  /** What its points are called. */
  point: string;
  /** Stand before a file's size once a clean run is over, and before the size that the fault left. */
  sizes: [clean: string, left: string];
  /** Whether an exhibit shows its whole window. Otherwise its state is that of one point, even where others fail too. */
  spansWindow: boolean;
  /** Whether it is sure to leave the state shown, or is only able to. */
  isCertain: boolean;
  /** Where it strikes a call of a real run: what it did there. `call` names that call, and `other` a second. */
  strike?(injected: Injected, call: string, other?: string): string;
  /** The same in a few words, for the place in a list of calls. */
  mark?(injected: Injected): string;
  proof(exhibit: Exhibit): string;
  /** How it was judged, where that took no run of its own. */
  withoutRuns?: string;
  /** A sentence for a PASS. */
  survived: string;
  /** The same where the run has stores, if that differs. */
  survivedStores?: string;
  /** For a stranger who reads the evidence: how the state came about. `model` is that of a power cut. */
  method(model?: string): string;
}

const FROM_RECORDING = "Found by Sideeye, which judges the files between each two calls or stores of a run.";
const FROM_RUNS =
  "Found by Sideeye, which runs the command with a fault at one call, and judges the files once it ends.";

export const SYNC_MODEL = "from a model of the kernel's documented behaviour";

const CRASH = {
  point: "crash point",
  sizes: ["after", "crashed"],
  withoutRuns: "judged from the one recording",
} satisfies Partial<FaultWords>;

const INJECTED = {
  point: "point",
  sizes: ["without the fault", "with the fault"],
  spansWindow: false,
  isCertain: true,
  proof: proofOfRuns,
} satisfies Partial<FaultWords>;

function signalWords(event: string, to: string): FaultWords {
  return {
    ...INJECTED,
    event,
    struck: `Sent ${event}`,
    strike: ({ signal }, call) => `${signal} was sent to ${to} as ${call} returned.`,
    mark: ({ signal }) => `${signal} arrives here`,
    withoutRuns: "nothing handles the signal, so it leaves what a kill does",
    survived: `${event} at any point that was tried breaks no rule.`,
    method: () => `${FROM_RUNS} The signal was a real one.`,
  };
}

function errorWords(event: string, words: Required<Pick<FaultWords, "strike" | "mark">>): FaultWords {
  return {
    ...INJECTED,
    ...words,
    event,
    struck: `Given ${event}`,
    survived: `${capitalised(event)} at any point that was tried breaks no rule.`,
    method: () => `${FROM_RUNS} The error was injected into the call, and the disk itself was sound.`,
  };
}

export const FAULT_WORDS: Record<ReportedFault, FaultWords> = {
  "kill": {
    ...CRASH,
    event: "a kill",
    struck: "Killed",
    spansWindow: true,
    isCertain: true,
    proof: proofOfKills,
    survived: "A kill between any two calls of this run breaks no rule.",
    survivedStores: "A kill between any two calls or stores of this run breaks no rule.",
    method: () => `${FROM_RECORDING} Only a killed process is modelled, not a power cut.`,
  },
  "power-loss": {
    ...CRASH,
    event: "a power cut",
    struck: "Cut off",
    spansWindow: false,
    isCertain: false,
    proof: proofOfRebuilds,
    survived: "In the sampled states, a power cut during this run breaks no rule.",
    method: (model) =>
      `${FROM_RECORDING} This state comes from its ${model} model of a power cut, and was not seen on a real disk.`,
  },
  "disk-full": errorWords("a full disk", {
    strike: ({ written_bytes: written, asked_bytes: asked = 0, freed_bytes: freed }, call) =>
      (written === undefined
        ? `The disk was full at ${call}, which failed with ENOSPC.`
        : `The disk filled up during ${call}, which wrote ${count(written, "byte")} of ${
          count(asked, "byte")
        }, and returned that count and no error.`) +
      " From then on, whatever needed space failed." +
      (freed ? ` That is so where another program takes the ${count(freed, "byte")} that this run had freed.` : ""),
    mark: ({ written_bytes }) => written_bytes === undefined ? "the disk is full from here" : "the disk fills up here",
  }),
  "io-error": errorWords("an I/O error", {
    strike: ({ unsynced_bytes_lost: lost }, call) =>
      `${capitalised(call)} failed with EIO.` +
      (lost ? ` That loses the file's ${count(lost, "unsynced byte")}, even if a retry succeeds (${SYNC_MODEL}).` : ""),
    mark: ({ op }) => `one ${op} fails here with EIO`,
  }),
  "read-error": errorWords("a read error", {
    strike: (_, call) => `${capitalised(call)} failed with EIO.`,
    mark: ({ read }) => `one ${read?.kind ?? "open or read"} fails here with EIO`,
  }),
  "interrupt": signalWords("Ctrl-C", "the process group"),
  "terminate": signalWords("SIGTERM", "the operation's own process"),
  "race": {
    ...INJECTED,
    event: "a race",
    struck: "Raced by a rival",
    strike: ({ held }, call, other) =>
      `The ${held} was held before ${call}, while the ${otherThan(held)} ran ` +
      (other ? `until just before ${other}. The ${otherThan(held)} was held there, while the ${held} ran ` : "") +
      "until it ended or blocked. Then both were left to finish.",
    mark: ({ held }) => `the ${held} is held here, and the ${otherThan(held)} starts`,
    survived: "A rival at any point that was tried breaks no rule.",
    method: () =>
      "Found by Sideeye, which holds one command before a call while the other runs, and judges the files once both end.",
  },
};

/** What an earlier release stored names no fault. */
export function faultOf({ fault, lost }: Pick<Exhibit, "fault" | "lost">): ReportedFault {
  return fault ?? (lost ? "power-loss" : "kill");
}

export function wordsOf(exhibit: Pick<Exhibit, "fault" | "lost">): FaultWords {
  return FAULT_WORDS[faultOf(exhibit)];
}

export function capitalised(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

function otherThan(held: Injected["held"]): string {
  return held === "rival" ? "operation" : "rival";
}

function proofOfKills({ reproduced: { kills, attempts } }: Exhibit): string {
  if (!attempts) return "seen on disk between two calls; nothing was killed";
  if (kills) return `reproduced by ${kills} of ${count(attempts, "real kill")}`;
  return `seen on disk between two calls, but reproduced by none of ${count(attempts, "real kill")}`;
}

function proofOfRebuilds({ reproduced: { attempts, rebuilds }, missing_sync_proved }: Exhibit): string {
  const again = attempts ? `, and failed again in ${rebuilds} of ${count(attempts, "rebuild")}` : "";
  const fixed = missing_sync_proved ? "; with the syncs of the fix added, every sampled state holds" : "";
  return `built from the model, not produced by a kill${again}${fixed}`;
}

function proofOfRuns({ reproduced: { kills, attempts }, reaction, injected }: Exhibit): string {
  // With no reaction, the state was taken from the clean run.
  const seen = reaction ? "seen once in a real run with the fault" : "seen on disk between two calls";
  const proof = kills
    ? `shown by ${kills} of ${count(attempts, "real run")} with the fault`
    : seen + (attempts ? `, but reproduced by none of ${count(attempts, "further run")}` : "");
  return injected?.unsynced_bytes_lost ? `${proof}; the lost bytes come ${SYNC_MODEL}, not from a real disk` : proof;
}
