/** Stops a command's calls and hands them to the turnstile. */
export interface Gate {
  /** Handles the next thing that happens. Returns false where nothing did within a few milliseconds. */
  serve(): boolean;
  /** Kills the command and all that it started, letting no call pass meanwhile. */
  close(): void;
}
