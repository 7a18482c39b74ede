// The questions that the review page can ask. None changes anything.
import type { FailureEvent } from "../../../engine/session/model/analysis.ts";
import { noteFingerprint, noteKey } from "../../../engine/session/notes_identity.ts";
import { type Asked, HttpError, type Routes, wholeNumber } from "../routes.ts";
import type { Library } from "./library.ts";
import type { Listing, NoteKeys } from "./protocol.ts";
import type { Snapshot, Transcript } from "./snapshot.ts";
import { cardOf, itemAt, LISTS, messageOf, overviewOf } from "./views.ts";

const MAX_MESSAGES = 500, PREVIEW_LENGTH = 1200;

export function reviewRoutes(library: Library, isDemo: boolean): Routes {
  const about =
    (answer: (transcript: Transcript, asked: Asked, snapshot: Snapshot) => unknown) => async (asked: Asked) => {
      const { query } = asked, snapshot = await library.at(query.get("log") ?? "", query.get("revision") ?? "");
      return answer(transcriptOf(snapshot, query), asked, snapshot);
    };
  const routes: Routes = {
    "GET logs": async (): Promise<Listing> => ({ isDemo, logs: await library.list() }),
    "GET overview": async ({ query }) => {
      const snapshot = await library.current(query.get("log") ?? "");
      return overviewOf(snapshot, transcriptOf(snapshot, query));
    },
    "GET messages": about((transcript, { query }) => {
      const from = wholeNumber(query, "from"), to = Math.min(wholeNumber(query, "to"), from + MAX_MESSAGES);
      return transcript.entries.slice(from, to).map((entry) => messageOf(transcript, entry, PREVIEW_LENGTH));
    }),
    "GET message": about((transcript, { query }) =>
      messageOf(transcript, itemAt(transcript.entries, wholeNumber(query, "position")), wholeNumber(query, "length"))
    ),
    "GET position": about(({ entries }, { query }) => {
      const line = wholeNumber(query, "line"), index = wholeNumber(query, "messageIndex");
      const position = entries.findIndex((entry) => entry.line >= line && entry.messageIndex >= index);
      return position < 0 ? entries.length - 1 : position;
    }),
    "GET events": about((transcript, { query }) =>
      Promise.all((query.get("at")?.match(/\d+/g) ?? []).map((index) => cardOf(transcript, Number(index))))
    ),
    "GET keys": about(async (transcript, _, snapshot): Promise<NoteKeys> => {
      const { scope, entryAt, log, analysis: { events: { length } } } = transcript;
      const keys = await Promise.all(eventsFrom(transcript, snapshot).map((event) => noteKey(scope, event, entryAt)));
      return {
        log: { name: snapshot.name, platform: log.platform, session: log.sessionId ?? null },
        keys: keys.slice(0, length),
        keysElsewhere: keys.slice(length),
      };
    }),
    // Only for the events asked about, since a fingerprint takes every candidate.
    "POST fingerprints": about(async (transcript, { body }, snapshot) => {
      if (!Array.isArray(body)) throw new HttpError(400, "The body must list events");
      const { scope, entryAt } = transcript, events = eventsFrom(transcript, snapshot), fingerprints: string[] = [];
      for (const index of body) {
        fingerprints.push(await noteFingerprint(scope, itemAt(events, index), entryAt));
      }
      return fingerprints;
    }),
  };
  for (const [name, list] of Object.entries(LISTS)) {
    routes[`GET ${name}`] = about((transcript, { query }) =>
      list(transcript, wholeNumber(query, "count"), wholeNumber(query, "of"))
    );
  }
  return routes;
}

/** Every event of the file, those of `first` first. */
function eventsFrom(first: Transcript, { transcripts }: Snapshot): FailureEvent[] {
  return [...new Set([first, ...transcripts.values()])].flatMap(({ analysis }) => analysis.events);
}

/** 0 is the first, since a child's own file may have no main transcript. */
function transcriptOf({ transcripts }: Snapshot, query: URLSearchParams): Transcript {
  const number = wholeNumber(query, "transcript"), [first] = transcripts.values();
  const transcript = number ? transcripts.get(number) : first;
  if (!transcript) throw new HttpError(404, "The log has no such transcript");
  return transcript;
}
