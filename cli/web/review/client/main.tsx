/// <reference lib="dom" />
// The review page: the list of logs, and the one that is open.
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import { address, useAnswer } from "../../client/api.ts";
import { Notice, Shell } from "../../client/components.tsx";
import { useHash } from "../../client/hash.ts";
import type { Listing } from "../protocol.ts";
import { LogList } from "./log_list.tsx";
import { useOptIn } from "./opt_in.ts";
import { Session } from "./session.tsx";
import type { Place } from "./view.ts";

interface Route {
  place: Place;
  /** On a narrow screen. A wide one shows the list beside the place. */
  showing: "list" | "content";
}

/** All of the route is in the address, so that reloading and going back work. */
function routeIn(hash: string): Route | undefined {
  const [, log, transcript, list] = /^#(\w+)\/(\d+)(\/list)?$/.exec(hash) ?? [];
  return log ? { place: { log, transcript: Number(transcript) }, showing: list ? "list" : "content" } : undefined;
}

function hashOf({ log, transcript }: Place, showing: Route["showing"]): string {
  return `#${log}/${transcript}${showing === "list" ? "/list" : ""}`;
}

function App(): VNode {
  const { value: listing, error } = useAnswer<Listing>(address("logs"), 2000), logs = listing?.logs ?? [];
  const hash = useHash(), { place, showing = "list" } = routeIn(hash) ?? {};
  const [isNoting, setNoting] = useOptIn();
  useEffect(() => {
    const newest = logs.find(({ parent }) => !parent) ?? logs[0];
    if (place || !newest) return;
    location.replace(hashOf({ log: newest.id, transcript: 0 }, logs.length > 1 ? "list" : "content"));
  }, [listing, hash]);

  function open(place: Place): void {
    location.hash = hashOf(place, "content");
  }

  return (
    <Shell
      name="session review"
      listName="Sessions"
      list={
        <>
          <Notice tone="warn">{error}</Notice>
          <LogList logs={logs} current={place?.log} open={open} />
        </>
      }
      showing={showing}
    >
      {place && listing && (
        <Session
          key={`${place.log}/${place.transcript}`}
          {...{ place, listing, open, isNoting, setNoting }}
          showList={() => location.hash = hashOf(place, "list")}
        />
      )}
    </Shell>
  );
}

render(<App />, document.body);
