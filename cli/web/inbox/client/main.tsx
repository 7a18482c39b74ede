/// <reference lib="dom" />
// The inbox page: the list of cards, and the one that is open.
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { CardSummary, Decision } from "../../../../engine/shadow/inbox.ts";
import { address, useAnswer } from "../../client/api.ts";
import { Notice, Shell } from "../../client/components.tsx";
import { useHash } from "../../client/hash.ts";
import { amount } from "../../../support/words.ts";
import { hidingOf } from "../../../output/shadow/card_words.ts";
import type { Listing } from "../protocol.ts";
import { CardView, GoneCard, REFRESH_MS } from "./card.tsx";
import { CardList } from "./card_list.tsx";

function App(): VNode {
  // A decision changes the address that is asked, so its effect shows at once.
  const [decisions, setDecisions] = useState(0);
  const { value: listing, error } = useAnswer<Listing>(address("cards", { decisions }), REFRESH_MS);
  // The open card is in the address, so that reloading and going back work.
  const chosen = useHash().slice(1),
    [last, setLast] = useState<string>(),
    [discarded, setDiscarded] = useState<CardSummary>();
  // The list reorders as cards change. The card that is being read stays, and no other takes its place when it goes.
  const cards = listing?.cards ?? [], current = chosen || (last ?? cards.find((card) => !hidingOf(card))?.id);
  useEffect(() => setLast(current), [current]);

  function onDecided(card: CardSummary, decision: Decision): void {
    if (decision === "discard") setDiscarded(card);
    setDecisions((count) => count + 1);
  }

  function content({ running }: Listing): VNode {
    if (!current) return <p class="quiet nothing">No card is open.</p>;
    if (!cards.some(({ id }) => id === current)) {
      return <GoneCard id={current} title={discarded?.id === current ? discarded.title : undefined} />;
    }
    const job = running?.id === current ? running : undefined;
    return <CardView key={current} id={current} {...{ job, decisions, onDecided }} />;
  }

  return (
    <Shell
      name="shadow inbox"
      listName="Cards"
      list={
        <>
          <Notice tone="warn">{error}</Notice>
          <Notice tone="bad">
            {!!listing?.rejected && `${amount(listing.rejected, "event was", "events were")} rejected. ` +
                '"sideeye shadow inbox" names them.'}
          </Notice>
          {listing && <CardList {...{ listing, current }} open={(id) => location.hash = id} />}
        </>
      }
      showing={chosen && listing ? "content" : "list"}
    >
      {listing && content(listing)}
    </Shell>
  );
}

render(<App />, document.body);
