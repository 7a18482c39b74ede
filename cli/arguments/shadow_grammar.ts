import type { CommandSpec, Flag, Operand } from "./spec.ts";

const id: Operand = { name: "ID" };
const json: Flag = { name: "json", help: "print JSON" };
const undo: Flag = { name: "undo", help: "show the card again" };

function command(name: string, summary: string, details: string, operands?: Operand[], ...flags: Flag[]): CommandSpec {
  return { name: `shadow ${name}`, summary, operands, flags, details };
}

export const SHADOW_COMMANDS: CommandSpec[] = [
  command(
    "mode",
    "show or set what is done with this repository's findings",
    "off records nothing, and cancels a running repair. observe turns verdicts and log inspections into cards.\n" +
      "repair also lets sweep start a repair.",
    [{ choices: ["off", "observe", "repair"], isOptional: true }],
  ),
  command(
    "status",
    "show the mode, what is retained and what has been spent",
    "Exits 2 where an event was rejected.",
    undefined,
    json,
  ),
  command(
    "config",
    "list the settings, or show or set one",
    'An empty VALUE, "", puts the default back.',
    [{ name: "KEY", isOptional: true }, { name: "VALUE", isOptional: true }],
  ),
  command(
    "capture",
    "make a card by hand",
    "Works in every mode. All text is redacted before it is stored. An image is kept as it is.",
    undefined,
    { name: "note", value: "TEXT", help: "what you saw" },
    { name: "case", value: "FILE", help: "a saved case, which makes the card repairable" },
    { name: "attach", value: "FILE", help: "a screenshot, or a small text file, to keep with it" },
  ),
  command(
    "inbox",
    "list the cards",
    "",
    undefined,
    json,
    { name: "all", help: "also those that are muted or snoozed" },
    { name: "open", help: "serve the inbox as a local page" },
    { name: "port", value: "N", help: "with --open, the port to listen on (a free one)" },
  ),
  command("show", "show a card, with its patch and receipt", "", [id], json),
  command(
    "investigate",
    "reproduce a card, have it repaired, and prove the repair, all in a sandbox",
    "It works at the head. A patch that was verified at another commit is proved again before any agent is called.\n" +
      "Exits 0 where the patch is verified, 1 where it is not, and 3 where nothing could be tried.",
    [id],
  ),
  command(
    "apply",
    "put a verified patch in the working tree",
    "It changes all of the patch's files or none, and stages and commits nothing.\n" +
      "Exits 0 where the patch is in place, 1 where your own changes conflict with it, and 3 where there is none to apply.",
    [id],
  ),
  command("cancel", "stop a card's running repair", "", [id]),
  command("snooze", "hide a card for a while", "", [id], { name: "days", value: "N", help: "for how long (7)" }, undo),
  command("mute", "hide a card for good, and never repair it automatically", "", [id], undo),
  command("discard", "forget a card, with its evidence and patch", "If it is found again, it is a new card.", [id]),
  command(
    "promote",
    "publish a verified patch, after you confirm the plan on a terminal",
    "Your working tree is never changed, and nothing is merged.",
    [id],
    { name: "as", value: "MODE", choices: ["branch", "draft-pr", "issue"], isRequired: true, help: "what to make" },
  ),
  command(
    "sweep",
    "apply retention, recheck cards at the current revision, and start what policy allows",
    "For a cron job, a git hook or a CI step. It runs in the foreground, and starts at most one repair.",
  ),
  command("erase", "remove all of this repository's evidence, patches and settings", "The mode is then off."),
];
