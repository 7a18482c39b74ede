// The decisions that the page may make.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CardSummary, Decision } from "../../../../engine/shadow/inbox.ts";
import { address, ask, messageOf } from "../../client/api.ts";
import { Dialog, Notice } from "../../client/components.tsx";
import { hidingOf } from "../../../output/shadow/card_words.ts";

export function Actions({ card, onDecided }: { card: CardSummary; onDecided(): void }): VNode {
  const [isAsking, setAsking] = useState(false), [error, setError] = useState<string>();

  async function decide(decision: Decision): Promise<void> {
    setAsking(false);
    setError(await ask(address("decide"), { id: card.id, decision }).then(() => undefined, messageOf));
    onDecided();
  }

  const isHidden = hidingOf(card) !== undefined;
  return (
    <>
      <div class="row push">
        <button
          type="button"
          title={isHidden ? "" : "Hide it for a week"}
          onClick={() => decide(isHidden ? "restore" : "snooze")}
        >
          {isHidden ? "Restore" : "Snooze"}
        </button>
        {!card.muted && (
          <button
            type="button"
            title="Hide it, and start no automatic repair, until you restore it"
            onClick={() => decide("mute")}
          >
            Mute
          </button>
        )}
        <button type="button" onClick={() => setAsking(true)}>Discard…</button>
      </div>
      <Notice tone="bad">{error}</Notice>
      {isAsking && (
        <Dialog title="Discard this card?" onClose={() => setAsking(false)}>
          <p class="title">{card.title}</p>
          <p>Its evidence, patch and receipt are deleted for good. If it is found again, it is a new card.</p>
          <p class="row">
            <button type="button" class="primary" onClick={() => decide("discard")}>Discard for good</button>
            <button type="button" onClick={() => setAsking(false)}>Keep it</button>
          </p>
        </Dialog>
      )}
    </>
  );
}
