// The two streams, and how text from users and targets is kept harmless on them.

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

// deno-lint-ignore no-control-regex
const CONTROLS = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufffe\uffff\p{Surrogate}]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out control characters, those that reorder text, and those that UTF-8 or XML cannot hold. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (character) => {
    const code = character.charCodeAt(0);
    return NAMED[character] ??
      (code < 0x80 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`);
  });
}
