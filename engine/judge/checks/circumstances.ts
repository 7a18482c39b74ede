import type { Bytes } from "../../../ffi/bytes.ts";

/** What a check is told about a world, besides its files. */
export interface Circumstances {
  /** The operation's stdout up to that world. Default: none yet. */
  stdout?: Uint8Array;
  variables?: Record<string, Bytes>;
  /** For a state that was corrupted on purpose: whether the define's server is started on it, or left out. */
  probe?: "served" | "alone";
}
