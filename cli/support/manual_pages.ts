/** The pages that a bundle carries, from the top of the source. */
export const MANUAL_PAGES = ["docs/patterns.md", "docs/guides/power-loss.md"] as const;

/** Filled by the bundle's entry point, with each page gzipped and in base64. */
export const embeddedManual: Partial<Record<typeof MANUAL_PAGES[number], string>> = {};
