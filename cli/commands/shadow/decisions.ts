// `shadow snooze`, `mute` and `discard`.
import { cardNamed, decide } from "../../../engine/shadow/inbox.ts";
import { UsageError } from "../../arguments/arguments.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { say } from "./say.ts";

const LONGEST_SNOOZE_DAYS = 3650;

function hiding(decision: "snooze" | "mute"): ShadowCommand {
  return async (args, store) => {
    const days = args.number("days"), card = await cardNamed(store, args.operands[0]);
    if (days !== undefined && (days < 1 || days > LONGEST_SNOOZE_DAYS)) {
      throw new UsageError(
        `--days takes 1 to ${LONGEST_SNOOZE_DAYS}`,
        'To hide it for good, use "sideeye shadow mute".',
      );
    }
    const { until } = await decide(store, card, args.has("undo") ? "restore" : decision, days);
    say(
      `${card.id} is ${
        args.has("undo") ? "back in the inbox" : until ? `snoozed until ${until.slice(0, 10)}` : "muted"
      }.`,
    );
    return 0;
  };
}

export const snooze = hiding("snooze"), mute = hiding("mute");

export const discard: ShadowCommand = async ({ operands: [id] }, store) => {
  const card = await cardNamed(store, id);
  await decide(store, card, "discard");
  say(`${card.id} is forgotten, with its evidence and any patch.`);
  return 0;
};
