// The text of a SARIF message.
import { escapeControls } from "../../support/escape.ts";

/** Names and output come from the target, and could be of any length. */
const LONGEST_MESSAGE = 2000;

/** `ending` is never cut. In a SARIF message, braces start a placeholder and "[text](target)" is a link. */
export function messageText(text: string, ending = ""): string {
  const whole = escapeControls(text), room = LONGEST_MESSAGE - ending.length;
  const cut = whole.length > room ? `${whole.slice(0, room - 3).replace(/\p{Surrogate}$/u, "")}...` : whole;
  return cut.replace(/[{}]/g, "$&$&").replaceAll("](", "] (") + ending;
}

/** How the message of a failure ends. */
export function recipeSentence(command: string): string {
  return ` For a tested fix, run: ${command}`;
}
