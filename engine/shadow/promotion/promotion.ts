// Carries out a plan that a person has confirmed. This is the only code that publishes anything.
import { orAbsent } from "../../support/fallible.ts";
import { messageOf, Refusal } from "../../support/refusal.ts";
import { finish, PIPED, revisionOf, tryGit } from "../git/git.ts";
import { cardNamed } from "../inbox.ts";
import type { Store } from "../store/store.ts";
import { type Plan, planPromotion, type PromotionRequest, type Step } from "./plan.ts";
import { withoutCredentials } from "./remote.ts";

export type Promotion =
  | { outcome: "promoted"; note: string }
  /** `done` counts the steps before the one that failed. */
  | { outcome: "failed"; done: number; cause: string };

/** Throws, with nothing done, unless planning again gives the very plan that was confirmed. */
export async function carryOut(store: Store, request: PromotionRequest, plan: Plan): Promise<Promotion> {
  const card = await cardNamed(store, plan.id), current = await planPromotion(store, { ...request, id: plan.id });
  const changed = (Object.keys(plan) as (keyof Plan)[])
    .find((key) => JSON.stringify(plan[key]) !== JSON.stringify(current[key]));
  if (changed) {
    const fault = `The plan's ${changed} changed after it was shown, so nothing was done`;
    throw new Refusal("environment", fault, "Run the command again, for a new plan.");
  }

  const revision = await revisionOf(store.repository), { branch } = plan;
  let done = 0, printed = "";
  try {
    for (; done < plan.steps.length; done++) printed = await runStep(plan.repository, plan.steps[done]);
  } catch (error) {
    return { outcome: "failed", done, cause: withoutCredentials(messageOf(error)) };
  } finally {
    if (branch) orAbsent(() => Deno.removeSync(branch.index));
  }
  const note = noteOf(plan, printed);
  const { fingerprint, repair: parent } = card;
  await store.append({ kind: "promotion", outcome: plan.kind, fingerprint, parent, note, ...revision });
  return { outcome: "promoted", note };
}

/** gh prints the URL of what it made last. */
function noteOf({ kind, branch, remote }: Plan, printed: string): string {
  return [
    ...branch ? [`${branch.name} at ${branch.commit}`, remote ? `pushed to ${remote.name}` : "not pushed"] : [],
    ...kind !== "branch" && printed ? [printed.split("\n").at(-1)] : [],
  ].join(", ");
}

async function runStep(cwd: string, { argv: [program, ...args], env, input, prints }: Step): Promise<string> {
  const text = input?.text ?? "";
  const { code, stdout, stderr } = program === "git"
    ? await tryGit(cwd, args, { env, input: text })
    : await finish(new Deno.Command("gh", { args, cwd, ...PIPED }).spawn(), text);
  const printed = stdout.trim();
  if (code !== 0) throw new Error(stderr.trim() || `It exited with ${code}`);
  if (printed !== (prints ?? printed)) throw new Error(`It made ${printed}, and the plan has ${prints}`);
  return printed;
}
