// The mistakes that only a power cut or an injected fault shows.

/** docs/guides/power-loss.md describes these. */
export const POWER_PATTERNS = ["missing sync", "torn write"] as const;

/** docs/patterns.md has a section, with recipes, for each. */
export const FAULT_PATTERNS = [
  "short write ignored",
  "write error ignored",
  "sync error ignored",
  "read error taken for empty",
  "failure with a status of success",
  "unsafe clean-up",
  "update without a lock",
  "waiting without end",
] as const;
export type FaultPattern = typeof FAULT_PATTERNS[number];
