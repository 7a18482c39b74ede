// Calls and processes whose end the log may not hold.
import type { VNode } from "preact";
import { Badge, Section } from "../../client/components.tsx";
import { number } from "../../../support/words.ts";
import { Fold, Jump, Paged, State } from "./parts.tsx";

function framed(title: string, none: string, remark: string): (total: number, list: VNode) => VNode {
  return (total, list) => (
    <Section title={title} count={total}>
      <p class="quiet">{total ? remark : none}</p>
      {total > 0 && list}
    </Section>
  );
}

export function Gaps(): VNode {
  return (
    <Paged
      list="gaps"
      noun="gaps"
      frame={framed("Gaps", "Every call has a recorded outcome.", "Calls whose outcome the log does not give.")}
    >
      {({ state, tool, subject, isAmbiguous, call, result }) => (
        <div class="card">
          <div class="row">
            <State state={state} />
            <b>{tool}</b>
            {isAmbiguous && <span class="quiet">id missing or reused</span>}
            <span class="row push">
              <Jump to={call} name="call" />
              <Jump to={result} name="result" />
            </span>
          </div>
          {subject && <code>{subject}</code>}
        </div>
      )}
    </Paged>
  );
}

export function Processes(): VNode {
  return (
    <Paged
      list="processes"
      noun="processes"
      frame={framed(
        "Processes",
        "No Codex background process is recorded.",
        "As last recorded, which says nothing of now.",
      )}
    >
      {({ index, state, exitCode, subject, issues, call, launch, end, pollCount }) => (
        <div class="card">
          <div class="row">
            <State {...{ state, exitCode }} />
            {issues.map((issue) => <Badge key={issue} tone="warn">{issue.replaceAll("-", " ")}</Badge>)}
            <span class="row push">
              <Jump to={call} name="call" />
              <Jump to={launch} name="launch" />
              <Jump to={end} name="end" />
            </span>
          </div>
          <code>{subject}</code>
          {pollCount > 0 && (
            <Fold title={`Polls (${number(pollCount)})`}>
              <Paged list="pollsOf" of={index} noun="polls">
                {({ state, exitCode, hasInput, call, result }) => (
                  <div class="row">
                    <State {...{ state, exitCode }} />
                    {hasInput && "sent input"}
                    <Jump to={call} name="call" />
                    <Jump to={result} name="result" />
                  </div>
                )}
              </Paged>
            </Fold>
          )}
        </div>
      )}
    </Paged>
  );
}
