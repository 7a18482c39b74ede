// Codex has no error flag: a result's state is in the header that Codex writes above the tool's output.
import { parseJson } from "../../support/fallible.ts";
import type { ResultState } from "../model/entry.ts";
import type { Verdict } from "./adapter.ts";
import { fieldsOf, integerOf, isFields, textOf } from "./fields.ts";

/** `exec` is a shell tool or the script tool, by version; `wait` is only the latter. */
export type ToolKind = "shell" | "exec" | "wait" | "patch" | "other";

const SHELLS = [
  "bash",
  "shell",
  "shell_command",
  "exec_command",
  "write_stdin",
  "run_shell_command",
  "execute_command",
  "terminal",
];
const KINDS = new Map<string, ToolKind>([
  ...SHELLS.map((name) => [name, "shell"] as const),
  ["exec", "exec"],
  ["wait", "wait"],
  ["apply_patch", "patch"],
]);

const HEADER_END = /\n(?:Output|Final output):/;
const EXIT_CODE = /^Exit code: (-?\d{1,15})\r?\n(?:Wall time|Output|Final output):/;
const PROCESS =
  /^(?:Chunk ID:.*\r?\n)?(?:Wall time:.*\r?\n)?Process (exited with code|running with session ID) (-?\d{1,15})\r?(?:\n|$)/;
const PATCH_FAILURE = /^apply_patch (?:verification failed|handler received)/;
const ABORTED = /^(?:Wall time:.*\r?\n)?aborted by user/;
const SCRIPT = /^Script (completed|failed|terminated|running with cell ID)\b/;
const SCRIPT_STATES: Record<string, ResultState> = {
  "completed": "success",
  "failed": "failure",
  "terminated": "cancelled",
  "running with cell ID": "running",
};

export function kindOfTool(name: string, args: unknown): ToolKind {
  const kind = KINDS.get(name) ?? KINDS.get(name.toLowerCase().replace(/^functions\./, ""));
  const { command, cmd } = fieldsOf(args);
  return kind ?? (command !== undefined || cmd !== undefined ? "shell" : "other");
}

/** `kind` is undefined where the log holds no call for the output. */
export function judgeOutput(output: unknown, kind: ToolKind | undefined): { text: string; verdict: Verdict } {
  const text = textOf(isFields(output) ? output.output ?? output.content ?? output : output);
  if (kind === "shell" || kind === "exec" || kind === "patch") {
    const envelope = fieldsOf(fieldsOf(output).metadata ? output : text.startsWith("{") ? parseJson(text) : undefined);
    const exitCode = integerOf(fieldsOf(envelope.metadata).exit_code);
    if (exitCode !== undefined) {
      return { text: textOf(envelope.output ?? text), verdict: exited(exitCode, "metadata.exit_code") };
    }
    const verdict = judgeHeader(text);
    if (verdict) {
      verdict.outputStart = outputStartIn(text);
      return { text, verdict };
    }
  }
  return { text, verdict: judgeOpening(text, kind) };
}

function outputStartIn(text: string): number {
  const end = HEADER_END.exec(text);
  return end ? end.index + end[0].length + 1 : text.length;
}

export function exited(exitCode: number, marker: string): Verdict {
  return { state: exitCode ? "failure" : "success", markers: [marker], exitCode };
}

function judgeHeader(text: string): Verdict | undefined {
  const header = headerOf(text), exit = EXIT_CODE.exec(header);
  if (exit) return exited(Number(exit[1]), "Exit code");
  const process = PROCESS.exec(header);
  if (!process) return undefined;
  if (process[1] === "exited with code") return exited(Number(process[2]), "Process exited");
  return { state: "running", markers: ["Process running"], processId: Number(process[2]) };
}

/** The patterns above are anchored, so only an echoed command needs the header's end to be found. */
function headerOf(text: string): string {
  if (!text.startsWith("Command:")) return text;
  // The command may span lines that look like a header. The real one is the last above the output.
  const end = text.search(HEADER_END), start = text.lastIndexOf("\nChunk ID:", end < 0 ? text.length : end);
  return start < 0 ? "" : text.slice(start + 1);
}

function judgeOpening(text: string, kind: ToolKind | undefined): Verdict {
  if (PATCH_FAILURE.test(text)) return { state: "failure", markers: ["apply_patch error"] };
  // With no header to say so, it would count as a completed edit.
  if (kind === "patch" && text.startsWith("patch rejected")) return { state: "unknown", markers: ["patch rejected"] };
  if (ABORTED.test(text)) return { state: "cancelled", markers: ["aborted by user"] };
  const script = kind === "exec" || kind === "wait" ? SCRIPT.exec(text) : null;
  if (script) return { state: SCRIPT_STATES[script[1]], markers: ["Script status"] };
  return { state: kind === undefined || kind === "shell" || kind === "exec" ? "unknown" : "success", markers: [] };
}
