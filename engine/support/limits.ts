/** Past these, a run is refused. docs/reference/limits.md states them. */
export const LIMITS = {
  entries: 1_000_000,
  depth: 512,
  stateBytes: 16 * 2 ** 30,
  calls: 1_000_000,
  /** Through mappings: those that change a file, and all that are trapped. */
  stores: 250_000,
  trappedStores: 1_000_000,
  journalBytes: 32 * 2 ** 30,
  /** Of the operation's stdout, for a check that reads it. */
  outputBytes: 64 * 2 ** 20,
  /** Under --power-loss: the pieces that can be lost, and their number at each sampled state's cut, summed. */
  atoms: 2_000_000,
  sampleSteps: 20_000_000_000,
} as const;
