// What the server and a worker say to each other: one JSON value a line.
import type { Evidence } from "../../engine/report/cases/schema.ts";
import type { Progress } from "../../engine/define/settings.ts";
import type { Preflight } from "../../engine/api/preflight.ts";
import type { Report } from "../../engine/report/schema.ts";
import type { AuditDocument } from "./audit_tool.ts";
import type { Arguments } from "./parameters.ts";
import type { Settings } from "./settings.ts";

/** Makes `sideeye mcp` a worker. Only the server sets it. */
export const WORKER_VARIABLE = "SIDEEYE_INTERNAL_MCP_WORKER";

export type Document = Report | Preflight | Evidence | AuditDocument;

/** The only line to a worker. The end of its input then cancels the call. */
export interface Call {
  tool: string;
  args: Arguments;
  settings: Settings;
}

export type Notice = { progress: Progress } | { warning: string } | { document: Document };

export function lineOf(message: Call | Notice): string {
  return `${JSON.stringify(message)}\n`;
}

/** A last line that was cut short is dropped. */
export async function* messagesIn<Message>(stream: ReadableStream<Uint8Array>): AsyncGenerator<Message, void> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of stream) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) yield JSON.parse(line);
  }
}
