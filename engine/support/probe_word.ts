/** In place of a command, and in no help: it starts the Sideeye inside a repair's sandbox. */
export const PROBE_WORD = "--shadow-probe";
