// What a verdict does not say.
import { type Bytes, toText } from "../../ffi/bytes.ts";
import type { Define } from "../define/define.ts";
import { type Fault, FAULTS } from "../define/faults.ts";
import type { Policy } from "../judge/rules/policy.ts";
import { listing, type ShowPath, some } from "../support/words.ts";
import type { Account } from "./account.ts";

export function notTested({ models, define, recording, policy, checks, decisions = [], show }: Account): string[] {
  const [model] = models, isTried = (fault: string): boolean => models.some(({ name }) => name === fault);
  const leftOut = model.leavesOut.filter((limit) => limit !== "concurrent processes" || !isTried("race"));
  if (!recording) return leftOut;
  const untried = FAULTS.filter((fault) => !isTried(fault) && !(fault === "kill" && isTried("power-loss")));
  const { writers, storedUnseen, outsideWrites, survivors, wasIoUringDenied, observe } = recording;
  const sawWholeRun = define?.check !== undefined && !model.reachStart && !model.survey && outsideWrites.length > 0;
  return [
    leftOut,
    untried.length > 0 && `other faults: ${untried.join(", ")} (${flagFor(untried, define)})`,
    writers > 1 && "other thread orders: only the interleaving that happened was judged",
    !!define?.scratch.length && `scratch paths, by the built-in rules: ${some(define.scratch)}`,
    policy ? leftByTheRules(policy, define, show) : [],
    [...new Set(decisions.flatMap(({ judgement }) => judgement?.notTested ?? []))],
    checks?.notTested ?? [],
    !!checks?.proof && !model.depth && !model.survey &&
    "a second crash: one while the check repairs a world (add --depth 2)",
    listing("stores between two calls through shared mappings", storedUnseen, show),
    models.flatMap((one) => one.leavesOutOf(recording, define, show)),
    sawWholeRun &&
    listing(
      "files outside the state, which the check saw as the whole run left them",
      outsideWrites,
      toText,
      "use a larger state, or --strategy rerun",
    ),
    survivors.length > 0 && `what these would have done later: ${some(survivors)}`,
    wasIoUringDenied && "io_uring: io_uring_setup got ENOSYS, so the program used ordinary calls",
    observe === "wrappers" && "calls that bypass libc and leave no trace in the final state",
  ].flat().filter((limit) => limit !== false);
}

function flagFor(untried: Fault[], define: Define | undefined): string {
  if (!define) return "explore with --fault all";
  const isOnlyRace = untried.length === 1 && untried[0] === "race";
  return isOnlyRace
    ? "name a rival, or add --fault race"
    : `add --fault all${untried.includes("race") && !define.rival ? ", and for race a rival" : ""}`;
}

function leftByTheRules(
  { rulebook, touched, bindsCreated, successors, databases, exports }: Policy,
  define: Define | undefined,
  show: ShowPath,
): string[] {
  if (rulebook.leavesAll) return ["whatever the check does not look at: no built-in rule was applied"];
  const where = (test: (path: Bytes) => boolean): Bytes[] => [...touched].filter(test);
  const created = where((path) =>
    !bindsCreated && rulebook.isCreated(path) && rulebook.after.lookup(path)!.kind === "file"
  );
  return [
    ...listing("appended tails", where((path) => rulebook.isLog(path)), show, "only the old part must survive"),
    ...listing("created files", created, show, define && !define.check ? 'add invariant = ["created"]' : undefined),
    ...listing("deleted files", where((path) => rulebook.isDeleted(path) && !successors.subjects.has(path)), show),
    ...listing("files outside the state that were taken to succeed deleted ones", new Set(exports.values()), toText),
    ...listing("databases that SQLite cannot open", databases?.unreadable ?? [], show, "only the check judged them"),
  ];
}
