import { stderr } from "../support/terminal.ts";
import { escapeControls } from "../support/escape.ts";

/** Clients keep a server's stderr as its log. */
export function log(text: string): void {
  stderr.write(`sideeye mcp: ${escapeControls(text)}\n`);
}
