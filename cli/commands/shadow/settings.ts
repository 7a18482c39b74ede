// `shadow mode` and `shadow config`.
import { requestCancel } from "../../../engine/shadow/repair/job_lock.ts";
import { type Key, keyNamed, KEYS, writeSetting } from "../../../engine/shadow/store/settings.ts";
import type { Store } from "../../../engine/shadow/store/store.ts";
import { UsageError } from "../../arguments/arguments.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { say } from "./say.ts";
import { sayHowItEnded } from "./stopping.ts";

export const mode: ShadowCommand = async ({ operands: [wanted] }, store) => {
  if (wanted !== undefined) await change(store, "mode", wanted);
  say(store.settings.mode);
  if (wanted === "repair" && !store.settings["repair.command"]) {
    say('Nothing is repaired until you set a command: sideeye shadow config repair.command "…"');
  }
  return 0;
};

export const config: ShadowCommand = async ({ operands: [name, value] }, store) => {
  if (name === undefined) {
    const width = Math.max(...KEYS.map((key) => key.length));
    for (const key of KEYS) say(`${key.padEnd(width)}  ${spelling(store, key) || "(none)"}`);
  } else if (value === undefined) say(spelling(store, keyNamed(name)));
  else await change(store, keyNamed(name), value);
  return 0;
};

/** As it could be typed again. */
function spelling({ settings }: Store, key: Key): string {
  const value = settings[key] ?? "";
  return !Array.isArray(value) ? String(value) : value.length ? JSON.stringify(value) : "";
}

async function change(store: Store, key: Key, value: string): Promise<void> {
  if (key.endsWith(".command") || key === "repair.build" || key === "repair.test") {
    const [rule] = await store.secretsIn(value);
    if (rule) {
      throw new UsageError(
        `That value holds a secret (${rule}), and the store keeps none`,
        "Put it in a variable, and name that in repair.env or analysis.env.",
      );
    }
  }
  writeSetting(store.repository, key, value);
  const cancellation = key === "mode" && store.settings.mode === "off" && await requestCancel(store);
  if (cancellation) sayHowItEnded(cancellation);
}
