// Where a command's result goes: the terminal, the files that flags name, and a CI job's summary.
import { jsonText, writeAtomically } from "../../engine/support/atomic_write.ts";
import { claimOutputPath, type OutputKind } from "../../engine/support/output_path.ts";
import { resolve } from "../../engine/support/paths.ts";
import type { Preflight } from "../../engine/api/preflight.ts";
import { causeOf, messageOf, Refusal } from "../../engine/support/refusal.ts";
import type { Audit } from "../../engine/report/audit_schema.ts";
import type { Report, Suite } from "../../engine/report/schema.ts";
import type { Excerpt } from "../../engine/report/excerpt/types.ts";
import { UsageError } from "../arguments/arguments.ts";
import { renderReport } from "./text/report.ts";
import { stderr, stdout, type Stream } from "../support/terminal.ts";
import { escapeControls } from "../support/escape.ts";

export type Result = Report | Preflight | Suite | Audit;

const FILES = {
  json: { what: "report", signature: /^\s*\{[^]*"schema"\s*:\s*"sideeye\/(report|preflight|suite|audit)"/ },
  html: { what: "page of Sideeye's", signature: /<meta name="generator" content="sideeye/ },
  junit: { what: "JUnit file of Sideeye's", signature: /^<\?xml[^>]*>\s*<testsuites name="sideeye"/ },
  sarif: { what: "SARIF file of Sideeye's", signature: /"driver"\s*:\s*\{\s*"name"\s*:\s*"Sideeye"/ },
} satisfies Record<string, Omit<OutputKind, "flag">>;

export type FileFlag = keyof typeof FILES;
const FILE_FLAGS = Object.keys(FILES) as FileFlag[];

export class Outputs {
  readonly text: Stream;
  readonly #paths: Partial<Record<FileFlag, string>> = {};
  readonly #seconds = new Map<Report, number>();
  readonly #start = performance.now();
  #excerpt?: Excerpt;

  /** Refuses a path that holds anything else, before the command has touched anything. */
  constructor(valueOf: (flag: string) => string | undefined, text: Stream = stdout) {
    const given = new Map<string, string>();
    for (const flag of [...FILE_FLAGS, "save-case", "baseline"]) {
      const value = valueOf(flag), path = value === "-" || value === undefined ? value : resolve(value);
      if (path === undefined) continue;
      if (given.has(path)) {
        throw new UsageError(`--${given.get(path)} and --${flag} name one file`, "Give each its own.");
      }
      given.set(path, flag);
    }
    for (const [path, flag] of given) {
      if (isFileFlag(flag)) this.#paths[flag] = path === "-" ? path : claim(path, flag);
    }
    this.text = Object.values(this.#paths).includes("-") ? stderr : text;
  }

  /** Undefined where no page is wanted, which spares the engine the work. */
  get onExcerpt(): ((excerpt: Excerpt) => void) | undefined {
    return this.#paths.html === undefined ? undefined : (excerpt) => this.#excerpt = excerpt;
  }

  noteDuration(report: Report, seconds: number): void {
    this.#seconds.set(report, seconds);
  }

  /** Returns the exit status. All is rendered first, so that running out of memory cannot follow a verdict. */
  async deliver(result: Result): Promise<number> {
    if (result.schema === "sideeye/report") this.noteDuration(result, this.#secondsSoFar);
    const text = await this.#renderText(result), files = await this.#renderFiles(result);
    const summary = result.schema === "sideeye/preflight" ? undefined : await stepSummaryOf(result);
    this.text.write(text);
    this.#write(files);
    if (summary) append(summary);
    return result.exit_code;
  }

  async deliverFiles(result: Result): Promise<void> {
    this.#write(await this.#renderFiles(result));
  }

  async #renderText(result: Result): Promise<string> {
    if (result.schema === "sideeye/report") return renderReport(result, this.text, { showsSource: true });
    if (result.schema === "sideeye/suite") {
      return (await import("./text/suite.ts")).renderSuite(result, this.text, { showsSource: true });
    }
    if (result.schema === "sideeye/audit") return (await import("./audit/text.ts")).renderAudit(result, this.text);
    return (await import("./text/preflight.ts")).renderPreflight(result, this.text);
  }

  async #renderFiles(result: Result): Promise<Map<FileFlag, string>> {
    const files = new Map<FileFlag, string>();
    const add = async (flag: FileFlag, render: () => string | Promise<string>): Promise<void> => {
      if (this.#paths[flag]) files.set(flag, await render());
    };
    await add("json", () => jsonText(result));
    if (result.schema === "sideeye/preflight") return files;
    if (result.schema === "sideeye/audit") {
      const seconds = this.#secondsSoFar;
      await add("junit", async () => (await import("./audit/junit.ts")).renderAuditJunit(result, seconds));
      await add("sarif", async () => jsonText(await (await import("./audit/sarif.ts")).auditSarifOf(result)));
      return files;
    }
    const reports = result.schema === "sideeye/suite" ? result.reports : [result];
    await add("junit", async () => (await import("./formats/junit.ts")).renderJunit(reports, this.#seconds));
    await add("sarif", async () => jsonText(await (await import("./formats/sarif.ts")).sarifLogOf(reports)));
    if (result.schema === "sideeye/suite") return files;
    await add("html", async () => await (await import("./page/page.ts")).renderPage(result, this.#excerpt));
    return files;
  }

  #write(files: Map<FileFlag, string>): void {
    for (const [flag, text] of files) {
      const path = this.#paths[flag]!;
      if (path === "-") stdout.write(text);
      else writeFile(path, flag, text);
    }
  }

  get #secondsSoFar(): number {
    return (performance.now() - this.#start) / 1000;
  }
}

function isFileFlag(flag: string): flag is FileFlag {
  return flag in FILES;
}

function claim(path: string, flag: FileFlag): string {
  return claimOutputPath(path, { ...FILES[flag], flag: `--${flag}` });
}

function writeFile(path: string, flag: FileFlag, text: string): void {
  // A command may have put something there meanwhile.
  claim(path, flag);
  try {
    writeAtomically(path, text);
  } catch (error) {
    throw new Refusal(
      "environment",
      `Cannot write "${path}": ${messageOf(error)}`,
      "Remove that cause, and run the same command again.",
    );
  }
}

interface StepSummary {
  path: string;
  text: string;
}

export async function appendStepSummary(result: Report | Suite | Audit): Promise<void> {
  const summary = await stepSummaryOf(result);
  if (summary) append(summary);
}

/** Undefined outside a CI job that has one. */
async function stepSummaryOf(result: Report | Suite | Audit): Promise<StepSummary | undefined> {
  const path = Deno.env.get("GITHUB_STEP_SUMMARY");
  if (!path) return undefined;
  const text = result.schema === "sideeye/audit"
    ? (await import("./audit/step_summary.ts")).renderAuditSummary(result)
    : (await import("./formats/step_summary.ts")).renderStepSummary(result);
  return { path, text };
}

/** Nobody asked for it on the command line, so a failure to write it changes no exit status. */
function append({ path, text }: StepSummary): void {
  try {
    Deno.writeTextFileSync(path, text, { append: true });
  } catch (error) {
    stderr.write(`${escapeControls(`warning: cannot add to GITHUB_STEP_SUMMARY "${path}": ${causeOf(error)}`)}\n`);
  }
}
