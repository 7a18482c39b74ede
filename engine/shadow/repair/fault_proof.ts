// The fault models that a repair tries. A patch must pass the finding's own, and each other that the commit passed.
import { type Fault, INJECTED_FAULTS } from "../../define/faults.ts";
import type { Case } from "../../report/cases/schema.ts";
import type { Report } from "../../report/schema.ts";
import { portableDefine } from "../observer/case.ts";
import { faultOf, resultUnder } from "../observer/failures.ts";
import { covers, CRASH_MODELS, crashModel, isCrash, type NamedModel, nameOf } from "../store/fault_model.ts";
import type { Receipt } from "../store/receipt.ts";
import { defineIn } from "./config_in_copy.ts";
import type { Trying } from "./probe_protocol.ts";
import { passed } from "./receipt_draft.ts";
import { type Attempt, explanationOf, type Original, verdictOf } from "./reproduce.ts";
import { Stop } from "./stop.ts";

export type Tried = NonNullable<Receipt["faults"]>[number];

const ALL_MODELS: NamedModel[] = [...CRASH_MODELS, ...INJECTED_FAULTS.map((fault) => ({ fault }))];

export function modelOfCase({ fault, power_loss, depth }: Case): NamedModel {
  return fault ? { fault } : crashModel(power_loss, depth);
}

/** The finding's fault. A race keeps its own rival; any other gets the config's in `copy`, which no patch has touched. */
export function faultsToTry(copy: string, saved: Case): Trying {
  const faults = [faultOf(saved)], { rival } = saved.define;
  const config = saved.define.config === undefined || saved.fault === "race" ? "gone" : defineIn(copy, saved);
  return { faults, rival: typeof config === "string" ? rival : portableDefine(config, copy).rival };
}

/** A fault with nothing to act on does no harm. */
export function holds({ before, reason }: Pick<Tried, "before" | "reason">): boolean {
  return before === "PASS" || reason === "nothing_could_fail";
}

/** Explores the commit under every other model, to learn which of them a patch could break. */
export async function tryOtherFaults(attempt: Attempt, original: Original): Promise<void> {
  const { receiptDraft, runner: { saved } } = attempt, own = modelOfCase(saved), { faults, notTried } = receiptDraft;
  const tryTogether = async (models: NamedModel[]): Promise<void> => {
    const report = await explore(attempt, original, original.copy, models, "error").catch((error) => {
      if (error instanceof Stop && error.outcome !== "cancelled") return error;
      throw error;
    });
    for (const model of models) {
      const result = report instanceof Stop ? undefined : resultUnder(report, faultOf(model));
      if (result) faults.push({ ...model, before: result.verdict, reason: result.unknown_reason });
      else if (report instanceof Stop) notTried.push({ ...model, why: report.message });
      // One fault that cannot be tried ends the exploration for those after it.
      else if (models.length > 1) await tryTogether([model]);
      else notTried.push({ ...model, why: `The commit gives ${verdictOf(report)}` });
    }
  };
  await receiptDraft.check("other faults", async () => {
    for (const group of groupsOf(ALL_MODELS.filter((model) => nameOf(model) !== nameOf(own)))) {
      const whys = group.map((model) => whyNotTried(model, faults, saved));
      group.forEach((model, index) => whys[index] && notTried.push({ ...model, why: whys[index] }));
      const rest = group.filter((_, index) => !whys[index]);
      if (rest.length) await tryTogether(rest);
    }
    const names = faults.filter(holds).map(nameOf).join(", ");
    return passed(names ? `A patch must also pass ${names}, as the commit does` : "The commit passes under no other");
  });
}

function whyNotTried(model: NamedModel, tried: Tried[], { define }: Case): string | undefined {
  if (model.depth && !define.check && !define.server) return "There is no check to crash";
  const failed = tried.find((one) => one.before === "FAIL" && covers(model, one));
  return failed && `The commit fails it, since it fails ${nameOf(failed)}`;
}

/** Throws a Stop unless the patched `copy` passes each other model that the commit did. */
export async function proveOtherFaults(attempt: Attempt, original: Original, copy: string): Promise<void> {
  for (const group of groupsOf(attempt.receiptDraft.faults.filter(holds))) {
    const report = await explore(attempt, original, copy, group, "not-verified");
    const results = group.map((tried) => resultUnder(report, faultOf(tried)));
    group.forEach((tried, index) => tried.after = results[index]?.verdict);
    const index = results.findIndex((one) => !one || !holds({ before: one.verdict, reason: one.unknown_reason }));
    if (index < 0) continue;
    const message = `With the patch the exploration gives ${results[index]?.verdict ?? verdictOf(report)} under ${
      nameOf(group[index])
    }, which the commit passed`;
    throw new Stop("not-verified", message, explanationOf(report, results[index]));
  }
}

/** One exploration takes every injected fault, but only one model of a crash. */
export function groupsOf<T extends NamedModel>(models: T[]): T[][] {
  const [first, ...crashes] = models.filter(isCrash), injected = models.filter((model) => !isCrash(model));
  return [[...first ? [first] : [], ...injected], ...crashes.map((model) => [model])].filter(({ length }) => length);
}

async function explore(
  { runner }: Attempt,
  { trying: { rival } }: Original,
  copy: string,
  models: NamedModel[],
  failure: Stop["outcome"],
): Promise<Report> {
  const { power_loss, depth } = models[0], faults: Fault[] = models.map(faultOf);
  const saved = { ...runner.saved, power_loss, depth };
  const what = `${failure === "error" ? "" : "patched "}exploration under ${models.map(nameOf).join(", ")}`;
  return (await runner.probe(what, copy, failure, { faults, rival, saved })).report;
}
