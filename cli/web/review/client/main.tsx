/// <reference lib="dom" />
// The review page: the list of logs, and the one that is open.
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { address, useAnswer } from "../../client/api.ts";
import { Notice, Shell } from "../../client/components.tsx";
import type { Listing } from "../protocol.ts";
import { LogList } from "./log_list.tsx";
import { Session } from "./session.tsx";
import type { Place } from "./view.ts";

/** The place is in the address, so that reloading and going back work. */
function placeInAddress(): Place | undefined {
  const [, log, transcript] = /^#(\w+)\/(\d+)$/.exec(location.hash) ?? [];
  return log ? { log, transcript: Number(transcript) } : undefined;
}

function App(): VNode {
  const { value: listing, error } = useAnswer<Listing>(address("logs"), 2000), logs = listing?.logs ?? [];
  const [place, setPlace] = useState(placeInAddress);
  const [showing, setShowing] = useState<"list" | "content" | undefined>(place && "content");
  const [isNoting, setNoting] = useState(false);
  useEffect(() => {
    globalThis.onhashchange = () => setPlace((last) => placeInAddress() ?? last);
  }, []);
  useEffect(() => {
    const newest = logs.find(({ parent }) => !parent) ?? logs[0];
    if (place || !newest) return;
    location.replace(`#${newest.id}/0`);
    setShowing(logs.length > 1 ? "list" : "content");
  }, [listing]);

  function open({ log, transcript }: Place): void {
    location.hash = `${log}/${transcript}`;
    setShowing("content");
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
      showing={showing ?? "list"}
    >
      {place && listing && (
        <Session
          key={`${place.log}/${place.transcript}`}
          {...{ place, listing, open, isNoting, setNoting }}
          showList={() => setShowing("list")}
        />
      )}
    </Shell>
  );
}

render(<App />, document.body);
