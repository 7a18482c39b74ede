// What the server asks of a worker, and what it gets back.
import type { Evidence } from "../../engine/report/cases/schema.ts";
import type { Preflight } from "../../engine/api/preflight.ts";
import type { Report } from "../../engine/report/schema.ts";
import type { AuditDocument } from "./audit_tool.ts";
import type { Arguments } from "./parameters.ts";
import type { Settings } from "./settings.ts";

/** Makes `sideeye mcp` a worker. Only the server sets it. */
export const WORKER_VARIABLE = "SIDEEYE_INTERNAL_MCP_WORKER";

export type Document = Report | Preflight | Evidence | AuditDocument;

export interface Call {
  tool: string;
  args: Arguments;
  settings: Settings;
}
