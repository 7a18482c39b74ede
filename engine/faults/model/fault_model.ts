// What every kind of fault is to the rest of Sideeye: a source of worlds, which can make a failing one happen again
// and has its own words for it. docs/development.md says how to add one.
import type { Define } from "../../define/define.ts";
import type { ReportedFault } from "../../define/faults.ts";
import type { PersistenceModel } from "../../define/persistence_models.ts";
import type { Settings, Strategy } from "../../define/settings.ts";
import {
  type Call,
  callBefore,
  type Journal,
  type Recording,
  stepsInto,
  type Store,
  storesAmong,
} from "../../journal/journal.ts";
import type { Tree } from "../../journal/tree/tree.ts";
import type { CheckRunner } from "../../judge/checks/check_runner.ts";
import type { Circumstances } from "../../judge/checks/circumstances.ts";
import type { Excused } from "../../judge/rules/built_in.ts";
import type { Policy } from "../../judge/rules/policy.ts";
import { describeFailure, type Violation, type Window } from "../../judge/rules/windows.ts";
import type { Injector } from "../../record/injector.ts";
import { getOrMake } from "../../support/maps.ts";
import { Refusal } from "../../support/refusal.ts";
import type { TimeSlicer } from "../../support/time_slicer.ts";
import type { ShowPath } from "../../support/words.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Finding } from "./finding.ts";

export const CRASH_MODELS = ["process-kill", "power-loss", "none"] as const;

export interface FaultModel {
  name: ReportedFault;
  /** As the report and a case name it. */
  fields: { crash_model: typeof CRASH_MODELS[number]; strategy: Strategy; persistence_model?: PersistenceModel };
  /** 2 where the check is crashed in its turn. */
  depth?: 2;
  /** What no verdict of it says, whatever the program. */
  leavesOut: string[];
  /** What it leaves out of this run besides. */
  leavesOutOf(recording: Recording, define: Define | undefined, show: ShowPath): string[];
  /** What the marker, which was first printed at `point`, did to the worlds. */
  describeMarker(point: number, journal: Journal, isJudged: boolean): string;
  /** Completes "failed", for a check that did so at this many points. */
  describeFailures(points: number): string;
  /** Where the worlds are a sample. */
  describeSample?(explored: number): string;
  /** Brings about the starting state with the files outside as they are then, where its worlds have them so. */
  reachStart?(exploration: Exploration): Promise<unknown>;
  /** For a model that must see the calls of the first run as they happen. Resolves to what makes its injector. */
  survey?(workspace: Workspace): Promise<() => Injector>;
  /** A model may judge only `focus` and the baseline, and then says so. A failure at `focus` comes first. */
  judge(exploration: Exploration, focus?: number): Promise<Judgement>;
}

/** One recording, with its judges and the means to run it again. */
export interface Exploration {
  recording: Recording;
  policy: Policy;
  settings: Settings;
  slicer: TimeSlicer;
  /** Where the commands ran. */
  cwd: string;
  show: ShowPath;
  /** Both are absent under `run`, where nothing runs twice. */
  workspace?: Workspace;
  checks?: CheckRunner;
  /** The policy of another whole run, which is on disk. */
  policyOf?(recording: Recording): Promise<Policy>;
  /** Where the recording is of the check itself: what it was told, which it is told again in each world. */
  circumstances?: Circumstances;
  /** The only points whose worlds the commands are to judge. */
  points?: number[];
}

/** A world that held, and from which a second crash can start. */
export interface Crash {
  point: number;
  /** The step that led to it, and how the world follows from that. Like crashes are sampled together. */
  call: Pick<Call, "stack" | "path" | "to"> & { op: string };
  role?: string;
  circumstances: Circumstances;
  world(): Tree;
  describe(): Promise<Pick<Finding, "journal" | "point" | "early" | "stores" | "explanation">>;
}

export interface Judgement {
  /** Sorted. */
  readonly windows: Window[];
  explored: number;
  violations: number;
  /** How many different states the commands judged. */
  distinctWorlds: number;
  /** How many points the fault has, where those are not the crash points; and how many runs it was injected in. */
  points?: number;
  runs?: number;
  isFocused?: boolean;
  /** Whether its points cannot be found again in a recording of the operation, so that a replay tries them all. */
  ignoresFocus?: boolean;
  /** Why not every world could be judged. */
  cutShort?: Refusal;
  /** Where a budget ended a sample, the first point whose worlds were not all judged. */
  unjudgedFrom?: number;
  /** A failure with no fault at all. */
  baseline?: Window;
  hasWorldsAfterClaim: boolean;
  excused?: Excused;
  /** Its methods add to these too. */
  warnings: string[];
  notTested?: string[];
  reliesOnRenameRule?: boolean;
  /** What --depth 2 did, as a clause. */
  secondCrashes?: string;

  /** In the order in which they should be reported. */
  findings(): AsyncIterable<Finding>;
  firstFindingOfCheck(): Promise<Finding | undefined>;
  /** A world of one of the windows, reported for that window. */
  findingOf(window: Window): Promise<Finding | undefined>;
  /** How a finding is made to happen again. One that was `seen` after a real fault needs no more proof. */
  proof: "kill" | "rebuild" | "seen";
  /** Returns what failed again, or undefined where the fault did not land. `missed` says that one did not before. */
  reproduce(finding: Finding, missed: boolean): Promise<Reproduction | undefined>;
  /** For a kill or a power cut, where none failed: the worlds that differ to the check. */
  crashes?(): Promise<Crash[]>;
  /** Throws where the model has a doubt of its own about a PASS. */
  vouch?(): Promise<void>;
}

export interface Reproduction {
  own: boolean;
  check: boolean;
}

/** Returns what gives the last step before a world: a store, a call or the start. */
export function lastStepFinder(journal: Journal): (point: number, stores?: number) => Crash["call"] {
  const ofPoints = new Map<number, Store[]>();
  return (point, stores) => {
    const store = stores && getOrMake(ofPoints, point, () => storesAmong(stepsInto(journal, point)))[stores - 1];
    return store ? { ...store, op: "store" } : callBefore(journal, point) ?? { op: "start", path: "" };
  };
}

/** Completes "held to". */
export function promisedBy({ acknowledgements }: Journal): string {
  return acknowledgements.length > 1
    ? `what had been acknowledged by then, and after the last of ${
      acknowledgements.at(-1)!.markers
    } markers to the new state`
    : "the new state";
}

export function baselineFails(window: Violation): Refusal {
  return new Refusal(
    "baseline_violates_invariant",
    `With no crash at all, after a whole run, ${describeFailure(window)}`,
    "The check must accept the new state as well as the old. If it is right, the operation has a bug that needs no kill.",
  );
}
