// One transcript: its heading, its findings and its messages.
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Reference } from "../../../../engine/session/model/entry.ts";
import { address, useAnswer } from "../../client/api.ts";
import { Badge, Notice } from "../../client/components.tsx";
import { amount } from "../../../support/words.ts";
import type { Listing, Overview } from "../protocol.ts";
import { Chronology } from "./chronology.tsx";
import { Events } from "./events.tsx";
import { Health } from "./health.tsx";
import { Messages } from "./messages.tsx";
import { Fold, PLATFORM_NAMES } from "./parts.tsx";
import { Gaps, Processes } from "./unfinished.tsx";
import { type Place, type View, ViewContext } from "./view.ts";

interface SessionProps {
  place: Place;
  listing: Listing;
  isNoting: boolean;
  setNoting(isNoting: boolean): void;
  open(place: Place): void;
  showList(): void;
}

export function Session({ place, listing, isNoting, setNoting, open, showList }: SessionProps): VNode {
  const { value: overview, error } = useAnswer<Overview>(address("overview", { ...place }), 1000);
  const [target, setTarget] = useState<Reference>(), [hidesFindings, setHidesFindings] = useState(false);
  const revision = overview?.revision ?? "", listed = listing.logs.find(({ id }) => id === place.log);
  const view = useMemo((): View => ({
    log: place.log,
    revision,
    at: (route, query) => address(route, { ...place, revision, ...query }),
    // A copy, so that a second jump to one place is a change too.
    jump: (to) => setTarget({ ...to }),
  }), [revision]);

  const events = useRef<HTMLDivElement>(null);
  function showEvents(): void {
    events.current?.scrollIntoView();
    events.current?.focus({ preventScroll: true });
  }

  const link = (name: string, log: string, transcript = 0): VNode => (
    <button
      type="button"
      class="link clip"
      key={`${log}/${transcript}`}
      onClick={() => open({ log, transcript })}
    >
      {name}
    </button>
  );
  const parent = place.transcript ? place.log : listed?.parent;
  const children = place.transcript ? [] : [
    ...(overview?.transcripts.slice(1) ?? []).map((number) => link(`Inline child ${number}`, place.log, number)),
    ...listing.logs.filter(({ parent }) => parent === place.log).map(({ id, name, summary }) =>
      link(summary?.title ?? name, id)
    ),
  ];

  return (
    <ViewContext.Provider value={view}>
      <header class="heading">
        <button type="button" class="narrow-only" onClick={showList}>Sessions</button>
        <div>
          <h1 class="clip" title={overview?.title}>{overview?.title ?? listed?.name}</h1>
          <p class="quiet clip">
            {listing.isDemo && (
              <>
                <Badge tone="warn">Synthetic sample</Badge>
                {" "}
              </>
            )}
            {overview &&
              [PLATFORM_NAMES[overview.platform], overview.directory, listed?.name].filter(Boolean).join(" · ")}
          </p>
        </div>
      </header>
      <Notice tone="bad">{error}</Notice>
      {!overview && !error && <Notice>Reading the log…</Notice>}
      {overview && (
        <div class={hidesFindings ? "panes hides-findings" : "panes"}>
          <div class="findings" role="region" aria-label="Findings" tabIndex={0}>
            {parent && <p class="quiet">A child, judged by itself. {link("Open its parent", parent)}</p>}
            {children.length > 0 && (
              <Fold title={`Children, each judged by itself (${children.length})`}>
                <div class="children">{children}</div>
              </Fold>
            )}
            {!parent && overview.eventsElsewhere > 0 && (
              <Notice tone="warn">
                Inline children have {amount(overview.eventsElsewhere, "more pending event")}.
              </Notice>
            )}
            <Health overview={overview} showEvents={showEvents} />
            <Gaps />
            <Processes />
            <Chronology totals={overview.totals} />
            <div ref={events} tabIndex={-1}>
              <Events total={overview.totals.pendingEvents} {...{ isNoting, setNoting }} />
            </div>
          </div>
          <Messages total={overview.entryCount} target={target}>
            <button
              type="button"
              class="fold-findings"
              aria-pressed={hidesFindings}
              onClick={() => setHidesFindings(!hidesFindings)}
            >
              Expand
            </button>
          </Messages>
        </div>
      )}
    </ViewContext.Provider>
  );
}
