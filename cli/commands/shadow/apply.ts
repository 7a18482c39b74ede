// `sideeye shadow apply`.
import { applyPatch } from "../../../engine/shadow/apply/apply.ts";
import type { Conflict } from "../../../engine/shadow/apply/conflicts.ts";
import { cardNamed, detailOf } from "../../../engine/shadow/inbox.ts";
import { changeLines, exploreCommand, provedNames, shortCommit, siblingLines } from "../../output/shadow/card_words.ts";
import { literal, renderRows } from "../../output/text/rows.ts";
import { stdout } from "../../support/terminal.ts";
import type { ShadowCommand } from "./dispatch.ts";

const CONFLICT = 1;

const CAUSES: Record<Conflict["cause"], string> = {
  committed: "is not in the head as it was where the patch was verified",
  staged: "has staged changes",
  edited: "has uncommitted changes",
  filtered: "has changes that a git filter hides, and that no commit or stash would keep",
  occupied: "is in the way of a file that the patch makes",
};

export const apply: ShadowCommand = async ({ operands: [id] }, store) => {
  const card = await cardNamed(store, id), result = await applyPatch(store, card);
  if (result.outcome === "conflict") {
    const causes = new Set(result.conflicts.map(({ cause }) => cause));
    const investigate = `sideeye shadow investigate ${card.id}`, again = `sideeye shadow apply ${card.id}`;
    const next = causes.has("committed")
      ? [literal(investigate), "That proves the patch at the head, and calls the agent only if it no longer holds."]
      : causes.has("filtered")
      ? [`Move each such file aside, get it back with "git restore", and run "${again}" again.`]
      : causes.has("occupied")
      ? [`Move or stash them, and run "${again}" again.`]
      : [`Stash those changes, and run "${again}" again; or commit them, and run "${investigate}".`];
    const lines = new Set(result.conflicts.map(({ path, cause }) => `${path} ${CAUSES[cause]}`));
    stdout.write(renderRows(["NOT APPLIED", "red", "nothing was changed"], [
      ["conflicts", ...Array.from(lines, (line) => literal(line))],
      ["next", ...next],
    ], stdout));
    return CONFLICT;
  }
  const { outcome, receipt, hasHeadMoved, created } = result, detail = await detailOf(store, card);
  stdout.write(renderRows([outcome.toUpperCase(), "green", `${card.id}  ${card.finding.title}`], [
    ["changes", ...changeLines(receipt).map((line) => literal(line))],
    [
      "new files",
      ...created.map((path) => literal(path)),
      created.length > 0 && 'Until you "git add" them, "git diff" and "git commit -a" leave them out.',
    ],
    [
      "verified",
      `at ${shortCommit(receipt.revisions.base)}, under ${provedNames(receipt).join(", ")}`,
      hasHeadMoved && outcome === "applied" &&
      { text: "The head has moved since, in other files. The patch has not been proved with them.", style: "yellow" },
    ],
    ["still open", ...siblingLines(detail)],
    [
      "next",
      'Read it with "git diff" and commit it. A PASS of this then resolves the card:',
      literal(exploreCommand(detail)),
    ],
  ], stdout));
  return 0;
};
