import { escapeControls, stderr } from "../support/terminal.ts";

/** Clients keep a server's stderr as its log. */
export function log(text: string): void {
  stderr.write(`sideeye mcp: ${escapeControls(text)}\n`);
}
