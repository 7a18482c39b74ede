/// <reference lib="dom" />
// One card: what was found, then what was done about it.
import type { ComponentChildren, VNode } from "preact";
import type { CardDetail, CardSummary, Decision, RunningJob } from "../../../../engine/shadow/inbox.ts";
import { address, useAnswer } from "../../client/api.ts";
import { Fact, Notice, Section } from "../../client/components.tsx";
import { moment } from "../../../support/words.ts";
import {
  COMMENT_LABEL,
  faultsPhrase,
  historyNote,
  historyPhrase,
  nextStep,
  patchPhrase,
  seenPhrase,
  shortCommit,
  siblingLines,
  stateOf,
} from "../../../output/shadow/card_words.ts";
import { Actions } from "./actions.tsx";
import { Attachments } from "./attachments.tsx";
import { StateBadge } from "./card_list.tsx";
import { Diff } from "./diff.tsx";
import { ReceiptView, Timelines } from "./receipt.tsx";

export const REFRESH_MS = 2000;

/** A sweep's recheck is on the account of repairs. */
const JOB_NAMES = { repair: "A repair or recheck", analysis: "An analysis" };

interface Props {
  id: string;
  job?: RunningJob;
  decisions: number;
  onDecided(card: CardSummary, decision: Decision): void;
}

export function CardView({ id, job, decisions, onDecided }: Props): VNode {
  const { value: card, error } = useAnswer<CardDetail>(address("card", { id, decisions }), REFRESH_MS);
  return (
    <>
      <Bar id={id}>{card && <Actions {...{ card, job, onDecided }} />}</Bar>
      <article tabIndex={0}>
        <Notice tone="warn">{error}</Notice>
        {card && <Body {...{ card, job }} />}
      </article>
    </>
  );
}

/** `title` is known where this page discarded the card. */
export function GoneCard({ id, title }: { id: string; title?: string }): VNode {
  return (
    <>
      <Bar id={id} />
      <article>
        <Notice>
          {title === undefined
            ? "This card is not in the inbox. It may have been discarded elsewhere, or have expired."
            : (
              <>
                Discarded: <b>{title}</b>
              </>
            )}
        </Notice>
      </article>
    </>
  );
}

function Bar({ id, children }: { id: string; children?: ComponentChildren }): VNode {
  return (
    <div class="bar row">
      <button type="button" class="narrow-only" onClick={() => location.hash = ""}>‹ Cards</button>
      <code class="quiet wide-only">{id}</code>
      {children}
    </div>
  );
}

function Body({ card, job }: { card: CardDetail; job?: RunningJob }): VNode {
  // Only one job may run, so the next step has to wait for its end.
  const { receipt, patch, comment, history } = card, step = job ? undefined : nextStep(card);
  return (
    <>
      <header class="stack">
        <h1>{card.title}</h1>
        <p class="row">
          <StateBadge card={card} />
          <span>{stateOf(card).meaning}.</span>
        </p>
        <Notice tone="busy">
          {job && `${JOB_NAMES[job.account]} of this card has been running since ${moment(job.started)}.`}
        </Notice>
        <Notice tone="warn">{card.state === "verified" && card.obstacle}</Notice>
        <dl>
          <Fact name="severity">{card.severity}, with {card.confidence} confidence</Fact>
          <Fact name="detector">{card.detector}: {card.why}</Fact>
          {card.define && (
            <Fact name="define">
              <code>{card.define}</code>
            </Fact>
          )}
          {card.operation && (
            <Fact name="operation">
              <code>{card.operation}</code>
            </Fact>
          )}
          {card.faults.length > 0 && <Fact name="fault">{faultsPhrase(card)}</Fact>}
          <Fact name="seen">{seenPhrase(card)}</Fact>
          <Fact name="revisions">{card.revisions.map(shortCommit).join(", ") || "none"}</Fact>
          <Fact name="redacted">{card.redacted.join(", ") || "nothing"}</Fact>
        </dl>
      </header>
      {step && (
        <Section title="Next, on a terminal">
          <pre class="block command">{step.command}</pre>
        </Section>
      )}
      <Attachments card={card} />
      {comment && (
        <Section title={COMMENT_LABEL}>
          <p class="block prose">{comment}</p>
        </Section>
      )}
      {patch && (
        <Section title="Patch">
          <Notice tone={card.promotable ? "good" : "warn"}>{patchPhrase(card)}</Notice>
          {siblingLines(card).map((line) => <Notice key={line} tone="warn">Card {line}.</Notice>)}
          <Diff patch={patch} />
        </Section>
      )}
      {receipt && <Timelines receipt={receipt} />}
      {receipt && <ReceiptView receipt={receipt} holds={card.promotable} />}
      <Section title="History" count={history.length}>
        <ol class="history">
          {history.map((event) => (
            <li key={event.time}>
              <time class="quiet" dateTime={event.time}>{moment(event.time)}</time>
              <div>
                {historyPhrase(event)}
                <p class="quiet prose">{historyNote(event)}</p>
              </div>
            </li>
          ))}
        </ol>
      </Section>
    </>
  );
}
