// An error that stopped a command before it had a report of its own.
import { Facts } from "../engine/report/facts.ts";
import { buildReport, conclusionOf } from "../engine/report/report.ts";
import { Outputs } from "./outputs.ts";
import { renderReport } from "./render/text.ts";
import { stderr } from "./terminal.ts";

/** Returns the exit status. A caller that asked for JSON gets it even for a usage error. */
export function refuse(error: unknown, words: string[]): number {
  const report = buildReport(new Facts(), conclusionOf(error));
  stderr.write(renderReport(report, stderr));
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const json = own.map((word, index) => word === "--json" ? own[index + 1] : word.match(/^--json=(.+)/s)?.[1]).find(
    Boolean,
  );
  try {
    if (!json?.startsWith("--")) new Outputs({ json }).deliverJson(report);
  } catch {
    // The path itself is what was refused, and that has been said.
  }
  return report.exit_code;
}
