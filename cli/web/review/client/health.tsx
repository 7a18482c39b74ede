// What a reviewer must know first. It gives no score, and never says that the task succeeded.
import type { VNode } from "preact";
import { RESULT_STATES } from "../../../../engine/session/model/entry.ts";
import { Fact, Notice, Section } from "../../client/components.tsx";
import { amount, number } from "../../../support/words.ts";
import type { Overview } from "../protocol.ts";
import { Jump, State } from "./parts.tsx";

export function Health({ overview, showEvents }: { overview: Overview; showEvents(): void }): VNode {
  const { totals, changedAfterPass, uncheckedCount, lossCount, firstLossLine } = overview;
  const figures = {
    "Failures": totals.failureRecords,
    "Pending": totals.pendingRecords,
    "Events": totals.pendingEvents,
    "Recovered": totals.recoveredRecords,
  };
  const unpaired = [
    totals.ambiguousCalls && `${amount(totals.ambiguousCalls, "call")} with a missing or reused id`,
    totals.unassignedResults && amount(totals.unassignedResults, "unassigned result"),
    totals.orphanResults && `${amount(totals.orphanResults, "result")} with no call`,
    totals.unlinkedPolls && amount(totals.unlinkedPolls, "unlinked poll"),
  ].filter(Boolean).join(", ");
  const candidateStates = RESULT_STATES.filter((state) => totals.candidateStates[state]);
  return (
    <Section title="Health">
      {firstLossLine !== undefined && (
        <Notice tone="warn">
          <b>Incomplete:</b> {amount(lossCount, "record")} could not be read in full, the first at{" "}
          <Jump to={{ line: firstLossLine, messageIndex: 0 }} />.
        </Notice>
      )}
      {changedAfterPass && (
        <Notice tone="warn">
          <b>Edited after the last passing check.</b> The check passed at{" "}
          <Jump to={changedAfterPass.check} />, and none follows the edit at <Jump to={changedAfterPass.change} />.
        </Notice>
      )}
      <dl class="figures">
        {Object.entries(figures).map(([name, count]) => (
          <Fact key={name} name={name}>
            {name === "Events" && count
              ? (
                <button
                  type="button"
                  class="link"
                  aria-label={`Go to the ${amount(count, "event")}`}
                  onClick={showEvents}
                >
                  {number(count)}
                </button>
              )
              : number(count)}
          </Fact>
        ))}
      </dl>
      <dl>
        <Fact name={amount(totals.callCount, "call")}>
          <span class="row">
            {[...RESULT_STATES, "no-result" as const].filter((state) => totals.callStates[state])
              .map((state) => <State key={state} state={state} count={totals.callStates[state]} />)}
          </span>
        </Fact>
        {candidateStates.length > 0 && (
          <Fact name="Candidates">
            <span class="row">
              {candidateStates.map((state) => (
                <State key={state} state={state} count={totals.candidateStates[state]} />
              ))}
            </span>
          </Fact>
        )}
        {totals.repeatedEvents > 0 && (
          <Fact name="Repeated">{amount(totals.repeatedEvents, "event")} with several failures</Fact>
        )}
        {uncheckedCount > 0 && (
          <Fact name="Unchecked">
            {amount(uncheckedCount, "edit")} whose latest later check is missing or did not pass
          </Fact>
        )}
        {unpaired && <Fact name="Unpaired">{unpaired}</Fact>}
      </dl>
      <p class="quiet">This is what the log recorded. It does not show that the task succeeded.</p>
    </Section>
  );
}
