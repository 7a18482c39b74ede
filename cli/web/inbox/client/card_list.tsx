import type { VNode } from "preact";
import type { CardSummary, RunningJob } from "../../../../engine/shadow/inbox.ts";
import { Badge } from "../../client/components.tsx";
import { emptyReason, hidingOf, seenPhrase, stateOf } from "../../../output/shadow/card_words.ts";
import type { ListedCard, Listing } from "../protocol.ts";

interface Props {
  listing: Listing;
  current?: string;
  open(id: string): void;
}

export function CardList({ listing: { project, mode, cards, running }, current, open }: Props): VNode {
  const isHidden = (card: CardSummary): boolean => !!hidingOf(card) && card.id !== running?.id;
  const hidden = cards.filter(isHidden), shown = cards.filter((card) => !isHidden(card));
  const listOf = (cards: ListedCard[]): VNode => (
    <ul>
      {cards.map((card) => (
        <li key={card.id}>
          <button type="button" class="choice" aria-current={card.id === current} onClick={() => open(card.id)}>
            <span class="title">{card.title}</span>
            {card.operation && <code class="quiet clip">{card.operation}</code>}
            <span class="row">
              <StateBadge card={card} />
              {card.id === running?.id && <JobBadge job={running} />}
              <span class="quiet">{hidingOf(card) ?? `seen ${seenPhrase(card)}`}</span>
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
  return (
    <>
      <p class="quiet aside">{project} · mode {mode}</p>
      {shown.length ? listOf(shown) : <p class="aside">No cards. {emptyReason(mode, hidden.length)}</p>}
      {hidden.length > 0 && (
        <details>
          <summary class="aside">Muted or snoozed ({hidden.length})</summary>
          {listOf(hidden)}
        </details>
      )}
    </>
  );
}

function JobBadge({ job }: { job: RunningJob }): VNode {
  return <Badge tone="busy">{job.account} running</Badge>;
}

export function StateBadge({ card }: { card: CardSummary }): VNode {
  const { word, tone } = stateOf(card);
  return <Badge tone={tone}>{word}</Badge>;
}
