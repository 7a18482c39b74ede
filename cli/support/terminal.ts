// The two streams.

export interface Stream {
  write(text: string): void;
  isTerminal: boolean;
  hasColour: boolean;
  /** Undefined where lines are not to be wrapped. */
  columns?: number;
}

function streamOf(file: typeof Deno.stdout): Stream {
  const isTerminal = file.isTerminal();
  return {
    isTerminal,
    hasColour: isTerminal && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb",
    get columns() {
      try {
        return isTerminal ? Deno.consoleSize().columns || undefined : undefined;
      } catch {
        return undefined;
      }
    },
    write(text) {
      const bytes = new TextEncoder().encode(text);
      for (let done = 0; done < bytes.length;) {
        try {
          done += file.writeSync(bytes.subarray(done));
        } catch (error) {
          // A reader that has gone, such as head or a closed terminal, must not change the exit status.
          if (!(error instanceof Deno.errors.WouldBlock)) return;
        }
      }
    },
  };
}

export const stdout: Stream = streamOf(Deno.stdout);
export const stderr: Stream = streamOf(Deno.stderr);
