// Users store these hashes, so what goes into them is fixed.
import { sha256 } from "../../ffi/build.ts";

export function hashOfText(text: string): Promise<string> {
  return sha256(new TextEncoder().encode(text));
}

/** Of the JSON with every object's keys sorted. */
export function hashOfJson(value: unknown): Promise<string> {
  const sorted = (_: string, inner: unknown): unknown =>
    inner && typeof inner === "object" && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => a < b ? -1 : 1))
      : inner;
  return hashOfText(JSON.stringify(value, sorted));
}
