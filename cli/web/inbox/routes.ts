// All that the page can ask. Nothing here starts a repair or publishes one: those need a terminal.
import { baseName } from "../../../engine/support/paths.ts";
import { imageTypeOf } from "../../../engine/shadow/store/attachments.ts";
import { type Card, cardsOf } from "../../../engine/shadow/store/cards.ts";
import { decide, detailOf, readCards, runningJob, summariesOf } from "../../../engine/shadow/inbox.ts";
import type { Store } from "../../../engine/shadow/store/store.ts";
import { z } from "../../../engine/support/zod.ts";
import { escapeControls } from "../../support/escape.ts";
import { HttpError, type Routes } from "../routes.ts";
import type { Listing } from "./protocol.ts";

const requestSchema = z.strictObject({ id: z.string(), decision: z.enum(["snooze", "mute", "restore", "discard"]) });

export function inboxRoutes(store: Store): Routes {
  async function cardWith(id: string | null): Promise<Card> {
    const card = (await readCards(store)).find((card) => card.id === id);
    if (!card) throw new HttpError(404, "That card is gone");
    return card;
  }

  return {
    "GET cards": async () => {
      const { events, rejected } = await store.read(), { settings } = store, cards = cardsOf(events, settings);
      const listing: Listing = {
        project: baseName(store.repository.top),
        mode: settings.mode,
        cards: (await summariesOf(store, cards)).map((summary, index) => ({
          ...summary,
          operation: cards[index].finding.operation,
        })),
        rejected: rejected.length,
        running: await runningJob(store, cards),
      };
      return spelledOut(listing);
    },
    "GET card": async ({ query }) => spelledOut(await detailOf(store, await cardWith(query.get("id")))),
    "GET image": async ({ query }) => {
      const { events } = await cardWith(query.get("id")), hash = query.get("sha256");
      const bytes = hash && events.some(({ blobs }) => blobs?.attachment === hash) && await store.blobBytes(hash);
      const type = bytes && imageTypeOf(bytes);
      if (!bytes || !type) throw new HttpError(404, "That card has no such image");
      return new Blob([bytes], { type });
    },
    "POST decide": async ({ body }) => {
      const { data } = requestSchema.safeParse(body);
      if (!data) throw new HttpError(400, "Give a card's id, and one of snooze, mute, restore and discard");
      await decide(store, await cardWith(data.id), data.decision);
    },
  };
}

/** A character that reorders text could make a patch read as something that it is not. */
function spelledOut(document: unknown): unknown {
  return JSON.parse(
    JSON.stringify(document),
    (_, value: unknown) => typeof value === "string" ? value.replace(/[^\n\t]+/g, escapeControls) : value,
  );
}
