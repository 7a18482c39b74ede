// The decisions that the page may make.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CardSummary, Decision, RunningJob } from "../../../../engine/shadow/inbox.ts";
import { address, ask, messageOf } from "../../client/api.ts";
import { Dialog, Notice } from "../../client/components.tsx";
import { hidingOf } from "../../../output/shadow/card_words.ts";

interface Props {
  card: CardSummary;
  job?: RunningJob;
  onDecided(card: CardSummary, decision: Decision): void;
}

/** No button moves or changes its meaning after a click, so a second click, however late, undoes nothing. */
export function Actions({ card, job, onDecided }: Props): VNode {
  const [isAsking, setAsking] = useState(false), [pending, setPending] = useState<Decision>();
  const [error, setError] = useState<string>(), hiding = hidingOf(card);

  async function decide(decision: Decision): Promise<void> {
    setAsking(false);
    setPending(decision);
    const error = await ask(address("decide"), { id: card.id, decision }).then(() => undefined, messageOf);
    setError(error);
    setPending(undefined);
    if (!error) onDecided(card, decision);
  }

  // A button that is truly disabled would lose the focus.
  const action = (isDone: boolean, onClick: () => void) => isDone || pending ? { "aria-disabled": true } : { onClick };

  return (
    <>
      <div class="row push">
        <button type="button" title="Hide it for a week" {...action(!!hiding, () => decide("snooze"))}>Snooze</button>
        <button
          type="button"
          title="Hide it, and start no automatic repair, until you restore it"
          {...action(card.muted, () => decide("mute"))}
        >
          Mute
        </button>
        <button type="button" {...action(false, () => setAsking(true))}>Discard…</button>
      </div>
      {hiding && (
        <Notice>
          This card is {hiding}.{" "}
          <button type="button" class="link" {...action(false, () => decide("restore"))}>Restore</button>
        </Notice>
      )}
      <Notice tone="busy">{pending === "discard" && "Discarding…"}</Notice>
      <Notice tone="bad">{error}</Notice>
      {isAsking && (
        <Dialog title="Discard this card?" onClose={() => setAsking(false)}>
          <p class="title">{card.title}</p>
          <p>Its evidence, patch and receipt are deleted for good. If it is found again, it is a new card.</p>
          <Notice tone="warn">{job && `This also stops its running ${job.account}.`}</Notice>
          <p class="row">
            <button type="button" class="primary" onClick={() => decide("discard")}>Discard for good</button>
            <button type="button" onClick={() => setAsking(false)}>Keep it</button>
          </p>
        </Dialog>
      )}
    </>
  );
}
