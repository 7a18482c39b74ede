export const VERSION = "0.1.0";

/** A bundle's entry point adds a mark, by which `release` knows it, and any remark for `sideeye version`. */
export const build: { mark?: string; remark?: string } = {};
