// Where a command's result goes: the terminal, --json and --html.
import { jsonText, writeAtomically } from "../engine/atomic_write.ts";
import { claimOutputPath, type OutputKind } from "../engine/output_path.ts";
import { resolve } from "../engine/paths.ts";
import type { Preflight } from "../engine/preflight.ts";
import { messageOf, Refusal } from "../engine/refusal.ts";
import type { Report } from "../engine/report/schema.ts";
import type { WorldMap } from "../engine/report/world_map.ts";
import { UsageError } from "./arguments.ts";
import { renderPreflight } from "./render/preflight.ts";
import { renderReport } from "./render/text.ts";
import { stderr, stdout, type Stream } from "./terminal.ts";

const JSON_OUTPUT = {
  flag: "--json",
  what: "report",
  signature: /^\s*\{[^]*"schema"\s*:\s*"sideeye\/(report|preflight|suite)"/,
};
const HTML_OUTPUT = { flag: "--html", what: "page of Sideeye's", signature: /<meta name="generator" content="sideeye/ };

export class Outputs {
  readonly text: Stream;
  readonly #json?: string;
  readonly #html?: string;
  #map?: WorldMap;

  /** Refuses a path that holds anything else, before the command has touched anything. */
  constructor({ json, html, saveCase }: { json?: string; html?: string; saveCase?: string }, text: Stream = stdout) {
    this.text = json === "-" ? stderr : text;
    this.#json = json === undefined || json === "-" ? json : claimOutputPath(json, JSON_OUTPUT);
    this.#html = html && claimOutputPath(html, HTML_OUTPUT);
    const paths = [json, html, saveCase].flatMap((path) => path && path !== "-" ? resolve(path) : []);
    if (new Set(paths).size < paths.length) {
      throw new UsageError("Two of --json, --html and --save-case name one file", "Give each its own.");
    }
  }

  /** Undefined where no page is wanted, which spares the engine the work. */
  get onWorlds(): ((map: WorldMap) => void) | undefined {
    return this.#html === undefined ? undefined : (map) => this.#map = map;
  }

  /** Returns the exit status. */
  async deliver(result: Report | Preflight): Promise<number> {
    const isReport = result.schema === "sideeye/report";
    this.text.write(isReport ? renderReport(result, this.text) : renderPreflight(result, this.text));
    this.deliverJson(result);
    if (this.#html && isReport) {
      const { renderPage } = await import("./render/page.ts");
      write(this.#html, HTML_OUTPUT, await renderPage(result, this.#map));
    }
    return result.exit_code;
  }

  deliverJson(document: Report | Preflight): void {
    if (this.#json === "-") stdout.write(jsonText(document));
    else if (this.#json) write(this.#json, JSON_OUTPUT, jsonText(document));
  }
}

function write(path: string, kind: OutputKind, text: string): void {
  // A command may have put something there meanwhile.
  claimOutputPath(path, kind);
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
