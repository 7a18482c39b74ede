// What a promotion publishes in words. Stored text goes in a code span or a fenced block, and loses its local paths.
import type { CardDetail } from "../../../engine/shadow/inbox.ts";
import type { PromotionKind, Wording } from "../../../engine/shadow/promotion/plan.ts";
import { nameOf } from "../../../engine/shadow/store/fault_model.ts";
import { backticksBeyond, codeBlock, codeSpan } from "../formats/markdown.ts";
import { escapeControls } from "../../support/escape.ts";

const TITLE_LIMIT = 200;
const AUTHORSHIP = "A coding agent wrote this patch, and Sideeye verified it in a sandbox.";

/** A path in the repository becomes relative, and of any other only the last name is left. */
function withoutLocalPaths(text: string, top: string): string {
  const home = Deno.env.get("HOME") ?? "", inside = text.replaceAll(`${top}/`, "").replaceAll(top, ".");
  return (home.length > 1 ? inside.replaceAll(home, "/~") : inside)
    .replace(/(?<![\w./\u2026-])\/(?:[^\s/"']+\/)+/g, "…/").replaceAll("/~", "~");
}

/** Not `codeBlock`, which spells out tabs: this must still apply. */
function patchBlock(patch: string): string {
  const fence = backticksBeyond(patch, 3);
  return `${fence}diff\n${patch.replace(/\n$/, "")}\n${fence}`;
}

export function promotionWording(card: CardDetail, kind: PromotionKind, top: string): Wording {
  const { revisions, patch, checks, sandbox, faults = [], not_tried = [] } = card.receipt!;
  const found = withoutLocalPaths(card.title, top), why = withoutLocalPaths(card.why, top);
  const title = Array.from(`Sideeye: ${escapeControls(found)}`).slice(0, TITLE_LIMIT).join("").trimEnd();
  const body = [
    "## What Sideeye found",
    codeBlock([found, ...why.split("\n")]),
    "## The patch",
    AUTHORSHIP,
    [
      `- Card: ${codeSpan(card.id)}`,
      `- Verified at: ${codeSpan(revisions.base)}`,
      `- Patch SHA-256: ${codeSpan(patch!.sha256)}`,
      `- Sandbox: ${sandbox.kind}`,
      ...faults.map((tried) =>
        `- Under ${nameOf(tried)}: ${tried.before}; with the patch, ${tried.after ?? "not tried"}`
      ),
      ...not_tried.length ? [`- Not tried: ${not_tried.map(nameOf).join(", ")}`] : [],
    ].join("\n"),
    ["| Check | Result |", "|---|---|", ...checks.map(({ name, result }) => `| ${name} | ${result} |`)].join("\n"),
    ...kind === "issue" ? ["Apply it with `git apply --unidiff-zero`:", patchBlock(card.patch!)] : [],
  ];
  const trailers = `Sideeye-Card: ${card.id}\nSideeye-Patch: ${patch!.sha256}`;
  return { title, body: `${body.join("\n\n")}\n`, message: `${title}\n\n${AUTHORSHIP}\n\n${trailers}\n` };
}
