// How a session command says that it failed. Its errors get pasted and logged, so none quotes a path or an argument.
import { Refusal } from "../../../engine/support/refusal.ts";
import { SessionError } from "../../../engine/session/model/log.ts";
import { QuotingError, UsageError } from "../../arguments/arguments.ts";
import { stderr, stdout } from "../../support/terminal.ts";
import { renderRows } from "../text/rows.ts";

function withoutInput(error: unknown): SessionError {
  if (error instanceof SessionError) return error;
  if (error instanceof QuotingError) {
    return new SessionError(error.flag === "platform" ? "UNSUPPORTED_PLATFORM" : "INVALID_ARGUMENT", error.discreet);
  }
  if (error instanceof UsageError) return new SessionError("INVALID_ARGUMENT", `${error.message}. ${error.nextStep}`);
  return new SessionError("INTERNAL", "Sideeye itself failed. Please report this, with the command's flags.");
}

/** Returns the exit status. `words` are the arguments before any "--", which may not have parsed. */
export function refuseSession(error: unknown, words: string[]): number {
  const subcommand = words.find((word) => ["inspect", "evidence", "review"].includes(word));
  const isJson = subcommand === "evidence" && words[0] !== "help" || words.some((word) => /^--json(=|$)/.test(word));
  // The page shows paths anyway, and of several the user must learn which one is wrong.
  if (subcommand === "review" && !isJson && error instanceof Refusal) {
    const rows = renderRows(["ERROR", "red", ""], [["cause", error.message], ["next step", error.nextStep]], stderr);
    return stderr.write(rows), 3;
  }
  const { code, message } = withoutInput(error);
  if (isJson) stdout.write(`${JSON.stringify({ schemaVersion: 1, kind: "error", error: { code, message } })}\n`);
  stderr.write(renderRows(["ERROR", "red", `${code}: ${message}`], [], stderr));
  return 3;
}
