export const IS_MACOS = Deno.build.os === "darwin";
export const OWN_UID = Deno.uid();

/** File times come from a clock that lags by up to this. */
export const CLOCK_TICK_MILLISECONDS = 12;
