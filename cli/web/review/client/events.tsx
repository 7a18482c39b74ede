// The pending failures, grouped into events.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { NOTE_STATUSES } from "../../../../engine/session/notes.ts";
import { useAnswer } from "../../client/api.ts";
import { Badge, More, Notice, Section } from "../../client/components.tsx";
import { amount, duration, number } from "../../../support/words.ts";
import type { EventCard } from "../protocol.ts";
import { useDrafts } from "./drafts.ts";
import { NoteEditor, STATUS_NAMES } from "./note_editor.tsx";
import { NoteTransfer } from "./note_transfer.tsx";
import { statusOf, useNotebook } from "./notebook.ts";
import { Fold, Jump, Paged, Quote, State, STEP } from "./parts.tsx";
import { StrandedDrafts } from "./stranded_drafts.tsx";
import { useUndos } from "./undo.ts";
import { useView } from "./view.ts";

const REASONS: Record<EventCard["reason"], string> = {
  "no-success": "No identical call succeeded afterwards.",
  "missing-call": "The log has no call that surely belongs to this result.",
  "unconfirmed-retry": "It was tried again, with no recorded success.",
};

const RELATIONS = { "only-i": "same but for its intent", "same-file": "same file" };

const FILTERS = ["all", "unreviewed", ...NOTE_STATUSES] as const;
type Filter = typeof FILTERS[number];

export function Events(
  { total, isNoting, setNoting }: { total: number; isNoting: boolean; setNoting(isNoting: boolean): void },
): VNode {
  const [count, setCount] = useState(STEP), [filter, setFilter] = useState<Filter>("all");
  const { value: notebook, error: storageError } = useNotebook(isNoting);
  const drafts = useDrafts(!!notebook), undos = useUndos();
  const all = Array.from({ length: total }, (_, index) => index);
  const matching = (filter: Filter): number[] =>
    !notebook || filter === "all" ? all : all.filter((index) => statusOf(notebook, notebook.keys[index]) === filter);
  const chosen = matching(filter), page = new Set(chosen.slice(0, count));
  // Neither the filter nor the paging hides a draft, or the means to undo.
  function isShown(index: number): boolean {
    const key = notebook?.keys[index];
    return page.has(index) || (!!key && (drafts.all.has(key) || !!undos.get(key)));
  }
  const shown = all.filter(isShown);
  const { value: cards, error } = useAnswer<EventCard[]>(useView().at("events", { at: shown.join(" ") }));
  return (
    <Section title="Failure events" count={total}>
      <label class="row">
        <input type="checkbox" checked={isNoting} onChange={() => setNoting(!isNoting)} /> Review notes
        <span class="quiet">
          {isNoting ? "kept in this browser; they change no result" : "tick to write notes, and to see saved ones"}
        </span>
      </label>
      <Notice tone="bad">{storageError}</Notice>
      {notebook && (
        <>
          <div class="row filters" role="group" aria-label="Filter by note">
            {FILTERS.map((name) => (
              <button
                type="button"
                key={name}
                aria-pressed={name === filter}
                onClick={() => (setFilter(name), setCount(STEP))}
              >
                {name === "all" ? "All" : STATUS_NAMES[name]} {number(matching(name).length)}
              </button>
            ))}
          </div>
          <NoteTransfer notebook={notebook} />
          <StrandedDrafts {...{ notebook, drafts }} />
        </>
      )}
      <Notice tone="bad">{error}</Notice>
      {!shown.length && (
        <p class="quiet">
          {total
            ? "No event has this status."
            : "No pending failure is recorded. That does not show that the work is right."}
        </p>
      )}
      {cards?.map((card) => (
        <Event key={card.storageKey} card={card}>
          {notebook && <NoteEditor {...{ notebook, drafts, undos }} storageKey={card.storageKey} />}
        </Event>
      ))}
      <More
        shown={chosen.filter(isShown).length}
        total={chosen.length}
        noun="events"
        onMore={() => setCount(count + STEP)}
      />
    </Section>
  );
}

function Event({ card, children }: { card: EventCard; children: ComponentChildren }): VNode {
  const { index, tool, count, turn, spanMs, first, last, candidateCount } = card;
  return (
    <article class="card event">
      <div class="row">
        <h3>{tool || "Unknown tool"}</h3>
        <Badge tone="bad">{amount(count, "failure")}</Badge>
        <span class="quiet">
          turn {turn}
          {count > 1 && (spanMs === null ? ", span unknown" : `, over ${duration(spanMs)}`)}
        </span>
        <span class="row push">
          {count > 1
            ? (
              <>
                <Jump to={first} name="first" />
                <Jump to={last} name="last" />
              </>
            )
            : <Jump to={first} />}
        </span>
      </div>
      {card.args && <code>{card.args.text}{card.args.text.length < card.args.length && "…"}</code>}
      <Quote excerpt={card.latest} />
      <p>{REASONS[card.reason]}</p>
      <Fold title={`Every failure (${number(count)})`}>
        <Paged list="membersOf" of={index} noun="failures" step={25}>
          {({ call, result }) => (
            <div class="row">
              <State state={result.state} exitCode={result.exitCode} />
              <Jump to={call} name="call" />
              <Jump to={result} name="result" />
            </div>
          )}
        </Paged>
      </Fold>
      {candidateCount > 0 && (
        <>
          <p class="quiet">
            {amount(candidateCount, "follow-up candidate")}, which {candidateCount > 1 ? "do" : "does"}{" "}
            not close this event:
          </p>
          <Paged list="candidatesOf" of={index} noun="candidates">
            {({ relation, state, call, result }) => (
              <div class="row">
                <State state={state} />
                {RELATIONS[relation]}
                <Jump to={call} name="call" />
                <Jump to={result} name="result" />
              </div>
            )}
          </Paged>
        </>
      )}
      {children}
    </article>
  );
}
