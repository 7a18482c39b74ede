// `sideeye shadow inbox` and `show`.
import { cardsOf, isHidden } from "../../../engine/shadow/store/cards.ts";
import { headOf } from "../../../engine/shadow/git/git.ts";
import { cardNamed, detailOf, summariesOf } from "../../../engine/shadow/inbox.ts";
import { UsageError } from "../../arguments/arguments.ts";
import { renderRows } from "../../output/text/rows.ts";
import { harmlessJson } from "../../output/session/json.ts";
import { stdout } from "../../support/terminal.ts";
import { emptyReason } from "../../output/shadow/card_words.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { renderCard, renderInbox } from "../../output/shadow/card.ts";
import { tell } from "./say.ts";

export const inbox: ShadowCommand = async (args, store) => {
  if (args.has("json") && args.has("open")) throw new UsageError("--json and --open do not go together", "Give one.");
  if (args.has("port") && !args.has("open")) throw new UsageError("--port needs --open", "Add it, or leave both out.");
  const { events, rejected } = await store.read(), { settings } = store;
  for (const { file, reason } of rejected) tell(`Warning: the event "${file}" is rejected: ${reason}`);
  if (args.has("open")) return await (await import("../../web/inbox/serve.ts")).serveInbox(store, args);
  const all = cardsOf(events, settings), shown = all.filter((card) => args.has("all") || !isHidden(card));
  const hidden = all.length - shown.length;
  if (args.has("json")) {
    stdout.write(`${harmlessJson({ cards: await summariesOf(store, shown), hidden, rejected: rejected.length })}\n`);
  } else if (shown.length) {
    const head = await headOf(store.repository);
    stdout.write(renderInbox(await Promise.all(shown.map((card) => detailOf(store, card, head))), hidden, stdout));
  } else {
    const next = hidden > 0 && "sideeye shadow inbox --all";
    stdout.write(renderRows(["No cards", "bold", emptyReason(settings.mode, hidden)], [["next", next]], stdout));
  }
  return 0;
};

export const show: ShadowCommand = async (args, store) => {
  const card = await detailOf(store, await cardNamed(store, args.operands[0]));
  stdout.write(args.has("json") ? `${harmlessJson(card)}\n` : renderCard(card, stdout));
  return 0;
};
