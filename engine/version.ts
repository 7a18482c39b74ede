export const VERSION = "0.1.0";

/** A bundle's entry point may add a remark, which `sideeye version` prints. */
export const build: { remark?: string } = {};
