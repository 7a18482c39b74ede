// The order of edits and checks.
import type { VNode } from "preact";
import type { Check, RelatedCheck, Totals } from "../../../../engine/session/model/analysis.ts";
import { Badge, Fact, Section } from "../../client/components.tsx";
import { amount, number } from "../../../support/words.ts";
import type { Lists } from "../protocol.ts";
import { Fold, Jump, Paged, State } from "./parts.tsx";

const FORMS = { direct: "", "directory-prefix": "after cd", "compound-fragment": "part of a longer command" };

export function Chronology({ totals }: { totals: Totals }): VNode {
  const leftOut = [
    totals.unconfirmedModifications && amount(totals.unconfirmedModifications, "unconfirmed edit"),
    totals.unclassifiedModifications && amount(totals.unclassifiedModifications, "unclassified edit"),
    totals.unclassifiedCommands && amount(totals.unclassifiedCommands, "unclassified command"),
  ].filter(Boolean).join(", ");
  return (
    <Section title="Chronology">
      <Paged
        list="modifications"
        noun="edits"
        frame={(total, list) => (
          <>
            <p class="quiet">
              {amount(total, "completed edit")}
              {total > 1 && ", latest first"}. {leftOut && `Left out: ${leftOut}. `}
              Edits by formatters, generators and other programs are not seen.
            </p>
            {total > 0 && list}
          </>
        )}
      >
        {(modification) => <Modification key={modification.index} {...modification} />}
      </Paged>
      <Paged
        list="checks"
        noun="checks"
        frame={(total, list) =>
          total
            ? <Fold title={`All checks, latest first (${number(total)})`}>{list}</Fold>
            : <p class="quiet">No check was recognised.</p>}
      >
        {(check) => <CheckRow check={check} />}
      </Paged>
    </Section>
  );
}

function Modification(modification: Lists["modifications"]): VNode {
  const { index, tool, subject, pathCount, call, result, lastPriorSuccess, deciding, counts } = modification;
  const { prior, later, overlapping, excluded } = counts;
  const tally = Object.entries(counts).flatMap(([name, count]) => count ? `${number(count)} ${name}` : []).join(", ");
  return (
    <div class="card">
      <div class="row">
        <b>{tool}</b>
        {pathCount > 1 && amount(pathCount, "file")}
        {modification.isUnchecked && (
          <Badge tone="warn">
            {modification.changedAfterLastPassedCheck ? "after the last passing check" : "unchecked"}
          </Badge>
        )}
        <span class="row push">
          <Jump to={call} name="call" />
          <Jump to={result} name="result" />
        </span>
      </div>
      <code>{subject}</code>
      <dl>
        <Fact name="Pass before">
          {lastPriorSuccess ? <CheckRow check={lastPriorSuccess.check} scope={lastPriorSuccess.scope} /> : "none"}
        </Fact>
        <Fact name="Deciding check">
          {modification.isLatestAmbiguous
            ? <Badge tone="unsure">several began in one record</Badge>
            : deciding
            ? <CheckRow check={deciding.check} scope={deciding.scope} />
            : "none"}
        </Fact>
      </dl>
      {prior + later + overlapping + excluded > 0 && (
        <Fold title={`Checks: ${tally}`}>
          {excluded > 0 && <p class="quiet">The excluded ran in another directory, or in conflicting ones.</p>}
          <Paged list="checksOf" of={index} noun="checks">{(related) => <CheckRow {...related} />}</Paged>
        </Fold>
      )}
    </div>
  );
}

function CheckRow({ check, relation, scope }: Partial<RelatedCheck> & { check: Check }): VNode {
  const where = scope && (scope === "unknown" ? "directory unknown" : "same directory");
  return (
    <div class="row">
      <State state={check.state} />
      <code>{check.name}</code>
      <Jump to={check.result ?? check.call} />
      <span class="quiet">
        {[relation, FORMS[check.form], check.evidence === "output" && "from its output", where].filter(Boolean).join(
          ", ",
        )}
      </span>
    </div>
  );
}
