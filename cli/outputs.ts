// Where a command's result goes: the terminal, --json and --html.
import { jsonText, writeAtomically } from "../engine/atomic_write.ts";
import { claimOutputPath } from "../engine/output_path.ts";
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
  constructor({ json, html }: { json?: string; html?: string }, text: Stream = stdout) {
    this.text = json === "-" ? stderr : text;
    this.#json = json === undefined || json === "-" ? json : claimOutputPath(json, JSON_OUTPUT);
    this.#html = html && claimOutputPath(html, HTML_OUTPUT);
    if (this.#html && this.#html === this.#json) {
      throw new UsageError("--json and --html name the same file", "Give each its own.");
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
      write(this.#html, renderPage(result, this.#map));
    }
    return result.exit_code;
  }

  deliverJson(document: Report | Preflight): void {
    if (this.#json === "-") stdout.write(jsonText(document));
    else if (this.#json) write(this.#json, jsonText(document));
  }
}

function write(path: string, text: string): void {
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
