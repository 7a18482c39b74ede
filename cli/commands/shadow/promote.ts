// `sideeye shadow promote`: shows the plan, and asks a person.
import { Refusal } from "../../../engine/support/refusal.ts";
import { carryOut } from "../../../engine/shadow/promotion/promotion.ts";
import {
  type Plan,
  planPromotion,
  type PromotionKind,
  type PromotionRequest,
  type Step,
} from "../../../engine/shadow/promotion/plan.ts";
import { count, shellLine, shellWord } from "../../../engine/support/words.ts";
import { type Line, literal, renderRows, type Row } from "../../output/text/rows.ts";
import { stdout } from "../../support/terminal.ts";
import type { ShadowCommand } from "./dispatch.ts";
import { promotionWording } from "../../output/shadow/promotion_wording.ts";

const DECLINED = 1, STEP_FAILED = 3;

export const promote: ShadowCommand = async (args, store) => {
  if (!Deno.stdin.isTerminal() || !stdout.isTerminal) {
    throw new Refusal(
      "environment",
      "A promotion needs a person to confirm it on a terminal",
      "Run it yourself, with neither its input nor its output redirected.",
    );
  }
  const request: PromotionRequest = {
    id: args.operands[0],
    kind: args.one("as") as PromotionKind,
    wordingOf: (card, kind) => promotionWording(card, kind, store.repository.top),
  };
  const plan = await planPromotion(store, request);
  stdout.write(renderRows(["PLAN", "bold", `promote ${plan.id} as ${plan.kind}`], planRows(plan), stdout));
  stdout.write('\nType "yes" to do exactly this: ');
  if (!/^y(es)?$/i.test(readAnswer())) {
    stdout.write("\nNothing was done.\n");
    return DECLINED;
  }

  const result = await carryOut(store, request, plan);
  if (result.outcome === "promoted") {
    stdout.write(renderRows(["PROMOTED", "green", result.note], [], stdout));
    return 0;
  }
  const commands = plan.steps.map(commandLine);
  stdout.write(renderRows(["NOT PROMOTED", "red", "a command failed"], [
    ["done", ...commands.slice(0, result.done)],
    ["failed", commands[result.done], ...linesOf(result.cause, "| ")],
    ["not done", ...commands.slice(result.done + 1)],
    ["next", "Remove that cause, and run the same command again: it keeps what was done."],
  ], stdout));
  return STEP_FAILED;
};

/** A terminal hands over a line at a time. One that the end of input cut short is no answer. */
function readAnswer(): string {
  const buffer = new Uint8Array(4096);
  const line = new TextDecoder().decode(buffer.subarray(0, Deno.stdin.readSync(buffer) ?? 0));
  return line.endsWith("\n") ? line.trim() : "";
}

function linesOf(text: string, prefix = ""): Line[] {
  return text.replace(/\n$/, "").split("\n").map((line) => literal(prefix + line));
}

function commandLine({ argv, env = {}, input }: Step): Line {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  return literal([...settings, shellLine(argv), ...input ? [`< ${input.name}`] : []].join(" "));
}

function warning(label: string, commits: string[] | undefined, consequence: string): Row {
  if (!commits?.length) return [label];
  const text = `${count(commits.length, "commit")} of yours ${consequence}:`;
  return [label, { text, style: "yellow" }, ...commits.map((commit) => literal(commit))];
}

function planRows({ kind, repository, remote, head, patch, patchHash, branch, steps, ...wording }: Plan): Row[] {
  const usesGh = kind !== "branch", target = branch?.target;
  return [
    ["repository", literal(repository)],
    [
      "remote",
      remote ? literal(`${remote.name}  ${remote.address}`) : "none, so the branch stays here and nothing is pushed",
      usesGh && !remote?.hosted && { text: "That is no HOST/OWNER/REPO, so gh may refuse it.", style: "yellow" },
    ],
    ["head", head],
    ["patch hash", patchHash],
    ["patch", ...branch ? linesOf(patch) : ["in the body; nothing is pushed"]],
    ...branch
      ? [
        ["branch", literal(`${branch.name} at ${branch.commit}`)],
        ["author", literal(branch.author)],
        ["message", ...linesOf(wording.message)],
      ] satisfies Row[]
      : [],
    ...usesGh ? [["title", literal(wording.title)], ["body", ...linesOf(wording.body)]] satisfies Row[] : [],
    ["commands", ...steps.map(commandLine)],
    // Last, so that a long patch cannot scroll them away from the question.
    warning("unpushed", branch?.unpushed, "will be published too"),
    warning("unmerged", target?.lacks, `that ${target?.name} lacks will be in the pull request`),
  ];
}
