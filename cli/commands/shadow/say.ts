import { stderr, stdout } from "../../support/terminal.ts";
import { escapeControls } from "../../support/escape.ts";

export function say(sentence: string): void {
  stdout.write(`${escapeControls(sentence)}\n`);
}

/** For progress and warnings, which stay out of a command's output. */
export function tell(sentence: string): void {
  stderr.write(`${escapeControls(sentence)}\n`);
}
