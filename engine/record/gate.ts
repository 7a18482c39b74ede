/** Stops a command's calls and hands them to the scheduler. */
export interface Gate {
  /** Handles the next thing that happens. Returns false where nothing did within a few milliseconds. */
  serve(): boolean;
  /** The processes that it still traces. Where the keeper is no subreaper, it alone knows of some. */
  readonly pids?: number[];
  /** Kills the command and all that it started, letting no call pass meanwhile. */
  close(): void;
}
