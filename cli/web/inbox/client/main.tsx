/// <reference lib="dom" />
// The inbox page: the list of cards, and the one that is open.
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { address, useAnswer } from "../../client/api.ts";
import { Notice, Shell } from "../../client/components.tsx";
import { amount } from "../../../support/words.ts";
import { hidingOf } from "../../../output/shadow/card_words.ts";
import type { Listing } from "../protocol.ts";
import { CardView, REFRESH_MS } from "./card.tsx";
import { CardList } from "./card_list.tsx";

/** The open card is in the address, so that reloading and going back work. */
const idInAddress = (): string => location.hash.slice(1);

function App(): VNode {
  // A decision changes the address that is asked, so its effect shows at once.
  const [decisions, setDecisions] = useState(0);
  const { value: listing, error } = useAnswer<Listing>(address("cards", { decisions }), REFRESH_MS);
  const [chosen, setChosen] = useState(idInAddress), [fallback, setFallback] = useState<string>();
  const cards = listing?.cards ?? [], has = (id?: string): boolean => cards.some((card) => card.id === id);
  // The list reorders as cards change, and the card that is being read must stay.
  const current = [chosen, fallback].find(has) ?? cards.find((card) => !hidingOf(card))?.id;
  useEffect(() => setFallback(current), [current]);
  useEffect(() => {
    globalThis.onhashchange = () => setChosen(idInAddress());
  }, []);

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
      showing={has(chosen) ? "content" : "list"}
    >
      {current
        ? (
          <CardView
            key={current}
            id={current}
            decisions={decisions}
            onDecided={() => setDecisions((count) => count + 1)}
            showList={() => location.hash = ""}
          />
        )
        : listing && <p class="quiet nothing">No card is open.</p>}
    </Shell>
  );
}

render(<App />, document.body);
