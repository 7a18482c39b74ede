// SIDEEYE_PROPERTY_RUNS=5000 SIDEEYE_PROPERTY_SEED=7 deno task test tests/property/

/** Zero outside the long mode. */
export const RUNS = Number(Deno.env.get("SIDEEYE_PROPERTY_RUNS") ?? 0);
export const SEED = Number(Deno.env.get("SIDEEYE_PROPERTY_SEED") ?? 1);
