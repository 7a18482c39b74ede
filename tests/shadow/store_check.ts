// The check of the store's own define: nothing is rejected, no card lacks a blob, and the cards are one of the allowed
// sets. Usage: store_check.ts OLD_NOTES NEW_NOTES
import assert from "node:assert/strict";
import { cardsOf } from "../../engine/shadow/store/cards.ts";
import { Store } from "../../engine/shadow/store/store.ts";

const store = Store.around(Deno.cwd()),
  { events, rejected } = await store.read(),
  cards = cardsOf(events, store.settings);
assert.deepEqual(rejected, []);
for (const hash of cards.flatMap((card) => card.events).flatMap(({ blobs }) => Object.values(blobs ?? {}))) {
  assert.ok(await store.blob(hash), "an event refers to a blob that is not there");
}
const notes = cards.map(({ basis }) => basis.note).sort().join();
assert.ok(Deno.args.slice(Deno.env.get("SIDEEYE_ACKED") === "1" ? 1 : 0).includes(notes), `the cards are "${notes}"`);
