// One command is held before a call while the other runs to its end, or until it blocks. Then both finish.
// Where both were writing one file, a second run holds the other as well, so that its changes come last.
import { toText } from "../../../ffi/bytes.ts";
import { journalOf } from "../../journal/journal.ts";
import { type RaceRole, ROLES } from "../../judge/checks/check_runner.ts";
import { type CheckSlot, ownSlot } from "../../judge/checks/check_slots.ts";
import { Refusal } from "../../support/refusal.ts";
import { listing, some } from "../../support/words.ts";
import { destinationOf, suspectsIn } from "../injected/changes.ts";
import { advise, describeStrike, hangOf, reactionOf } from "../injected/describe.ts";
import type { InjectedModel, Injecting } from "../injected/injected_model.ts";
import type { Attempt, Judged } from "../injected/results.ts";
import { judgeSeries } from "../injected/series.ts";
import type { Striker, Target } from "../injected/striker.ts";
import { Holder } from "./holder.ts";
import { Orders } from "./orders.ts";

interface Hold extends Target {
  role: RaceRole;
  homes: Striker["homes"];
}

/** Two runs can agree by chance, as where threads take the same turns. */
const RUNS_BEFORE_BLAME = 3;

export const RACE: InjectedModel = {
  strikerFor: (workspace, aim) => new Holder(workspace, aim),

  async judge(exploration, survey) {
    const { workspace, checks, show } = exploration, orders = new Orders(exploration), slot = ownSlot(checks);
    workspace.progress({ phase: "judging", fault: "race" });
    const ofRival = orders.starters.includes("rival") && await orders.runRivalAlone(slot, () => new Holder(workspace));
    await orders.runEach(slot);
    // A time in whole seconds must show in every exploration, and not only where the clock happens to tick.
    await new Promise((resolve) => setTimeout(resolve, 1020 - Date.now() % 1000));
    await orders.runEach(slot);
    const holdsOf = (role: RaceRole, { targets, homes }: Striker): Hold[] =>
      targets.map((one) => ({ ...one, role, homes }));
    const targets = [...holdsOf("operation", survey), ...ofRival ? holdsOf("rival", ofRival) : []];
    const lacks = workspace.define.server
      ? "ends before its server changes the state"
      : "makes no call that changes the state";
    const judgement = await judgeSeries(exploration, {
      ...{ fault: "race", targets, lacks },
      usualSeconds: orders.alone.operation.seconds! + orders.alone.rival.seconds!,
      attempt: (...given) => attemptRace(exploration, orders, ...given),
      sharesOutside: ofRival && orders.alone.rival.outsideNames.length > 0,
    });
    return {
      ...judgement,
      ignoresFocus: true,
      notTested: [
        "other interleavings: under race, each command is held at most once while the other runs",
        ...judgement.notTested!,
        ...listing("content that differs between runs of one order", orders.unstable, show, "only the check judged it"),
        ...listing("how a race left files compressed", orders.repacked, show, "they unpack to the right content"),
        ...listing(
          "compressed files that could not be unpacked",
          orders.unopened.keys(),
          show,
          "only the check judged them",
        ),
      ],
      async vouch() {
        await judgement.vouch!();
        if (orders.unstable.size && !checks.hasCheck) throw notRepeatable([...orders.unstable].map(show));
        const [unopened] = orders.unopened;
        if (unopened && !checks.hasCheck) throw cannotUnpack(show(unopened[0]), unopened[1]);
      },
    };
  },
};

async function attemptRace(
  { workspace, checks, show }: Injecting,
  orders: Orders,
  { target, way }: Attempt<Hold>,
  slot: CheckSlot,
  timeoutSeconds: number,
): Promise<Judged | undefined> {
  const { role: held, homes } = target, makeInjector = (): Holder => new Holder(workspace, { target, way, homes });
  const trial = await orders.runBoth(held, slot, { makeInjector, timeoutSeconds });
  const { run, left: { tree: world }, discard } = trial, { strike, collision } = trial.injector!;
  if (!strike) return trial.removeLeftovers(), void discard();
  const second = way === "in turns" ? collision : undefined;
  const successes = orders.successesIn(run, held), outcomes = orders.outcomesOf(run, held), { point } = strike;
  const ofCheck =
    await (checks.hasCheck
      ? checks.check(slot.commands, orders.circumstancesOf(run, held))
      : Promise.resolve(undefined))
      .finally(trial.removeLeftovers);
  let comparison = await orders.compare(world, successes);
  // Unless it is plainly one command's work, a clock may have ticked since the orders were run.
  // Beside other jobs the orders could differ for no such reason, and the race will be run again alone.
  const isDoubtful = (): boolean =>
    !slot.copy && comparison.violations.some(({ subject }) => !orders.loneAuthorOf(subject!, world));
  for (let runs = 0; runs < (orders.hasBlamed ? 1 : RUNS_BEFORE_BLAME) && isDoubtful(); runs++) {
    await orders.runEach(slot);
    comparison = await orders.compare(world, successes);
  }
  orders.hasBlamed ||= isDoubtful();
  const hangs = ROLES.flatMap((role) => hangOf(outcomes[role], timeoutSeconds)).slice(0, 1);
  const describe: Judged["describe"] = async ({ rule, subject }) => {
    const [reaction, rival_reaction] = ROLES.map((role) =>
      reactionOf(outcomes[role], successes.includes(role), timeoutSeconds)
    );
    const journal = journalOf({ ...run, final: comparison.nearest }, run.steps);
    const path = subject ?? suspectsIn(world, journal, destinationOf(journal, strike))[0]?.path;
    const other_held_at = second && { op: second.op, path: toText(second.path), to: second.to && toText(second.to) };
    const explanation = {
      injected: await describeStrike({ ...strike, how: { held, other_held_at } }),
      ...{ reaction, rival_reaction },
      ...advise(
        rule === "hang" ? "waiting without end" : "update without a lock",
        path ? show(path) : "the state",
      ),
    };
    return { journal, point, crashed: world, explanation, wasSeen: true };
  };
  const violations = [...comparison.violations, ...ofCheck ? [ofCheck] : [], ...hangs];
  const nextWay = way === "whole" && collision && !violations.length ? "in turns" : undefined;
  return { point, violations, describe, discard, nextWay };
}

function notRepeatable(paths: string[]): Refusal {
  return new Refusal(
    "orders_not_repeatable",
    `Run one after the other, the two commands leave ${
      some(paths.map((path) => `"${path}"`))
    } different each time, so nothing shows what a race should leave`,
    "Add a check that looks for the change of each command named in SIDEEYE_SUCCEEDED. If the file does not matter, list it in scratch.",
  );
}

function cannotUnpack(path: string, tool: string): Refusal {
  return new Refusal(
    "orders_not_repeatable",
    `A race left the compressed file "${path}" with other bytes than either order does, and ${tool} is missing or took too long to show what it holds`,
    `Install ${tool}, or add a check that looks at the file.`,
  );
}
