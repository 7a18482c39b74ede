// A call as users read it.
import { toText } from "../../ffi/bytes.ts";
import { count } from "../support/words.ts";
import type { Call, Store } from "./journal.ts";
import type { TimelineCall } from "./timeline_schema.ts";
import { endOf } from "./tree/content.ts";

export function timelineCall(call: Call, number: number): TimelineCall {
  return {
    number,
    op: call.op,
    path: toText(call.path),
    to: call.to && toText(call.to),
    effect: effectOf(call),
    ...call.role && { by: call.role },
  };
}

/** Store `store` after call `number`. */
export function timelineStore({ path, effects }: Store, number: number, store: number): TimelineCall {
  const extents = effects.flatMap((effect) => effect.type === "write" ? effect.extent : []);
  const from = Math.min(...extents.map(({ at }) => at)), to = Math.max(...extents.map(endOf));
  const effect = extents.length ? `changes ${count(to - from, "byte")} at offset ${from}` : undefined;
  return { number, op: "store", store, path: toText(path), effect };
}

function effectOf({ op, failed, injectedError, size, effects }: Call): string | undefined {
  if (failed) return injectedError ? `made to fail with ${injectedError}` : "fails";
  if (size !== undefined) return count(size, "byte");
  if (op === "open" && effects.some(({ type }) => type === "create")) return "creates it";
  const resize = op === "open" || op === "truncate" ? effects.find((effect) => effect.type === "resize") : undefined;
  return resize && (resize.size ? `to ${count(resize.size, "byte")}` : "empties it");
}

/** Without `store`, for those that were not seen one by one. */
export function storePhrase(store: number | undefined, call: number): string {
  return `${store ? `store ${store}` : "the stores"} ${call ? `after call ${call}` : "before call 1"}`;
}
