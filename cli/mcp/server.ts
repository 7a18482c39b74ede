// The connection: it lists the tools, gives each call its turn, and ends only when no run is left.
import { loadPacked } from "../../engine/support/packed_modules.ts";
import { refusalReport } from "../../engine/report/report.ts";
import { VERSION } from "../../engine/support/version.ts";
import { listenForStop, statusAfter } from "../support/signals.ts";
import { inWorker } from "./in_worker.ts";
import { log } from "./log.ts";
import type { Document } from "./messages.ts";
import { inputSchemaOf, parseArguments } from "./parameters.ts";
import { ProgressNotices } from "./progress_notices.ts";
import { Queue } from "./queue.ts";
import { addRecipes } from "./resources.ts";
import { resultOf } from "./result.ts";
import type { CallToolResult, McpServer, ServerContext, StandardSchemaWithJSON } from "./sdk.ts";
import { readSettings, type Settings } from "./settings.ts";
import { instructions, type Tool, TOOLS } from "./tools.ts";

type Sdk = typeof import("./sdk.ts");

/** Returns the exit status. */
export async function serve(): Promise<number> {
  const settings = readSettings(), sdk = await loadPacked<Sdk>("cli/mcp/sdk.ts"), queue = new Queue();
  const transport = new sdk.StdioServerTransport();
  const connection = sdk.serveStdio(() => newServer(sdk, settings, queue), {
    transport,
    onerror: (error) => log(error.message),
  });
  const status = await new Promise<number>((resolve) => {
    listenForStop((signal) => resolve(statusAfter(signal)));
    const ofSdk = transport.onclose;
    transport.onclose = () => (ofSdk?.(), resolve(0));
  });
  // Closing aborts every call.
  await connection.close();
  await queue.drained();
  return status;
}

function newServer(sdk: Sdk, settings: Settings, queue: Queue): McpServer {
  const server = new sdk.McpServer({ name: "sideeye", version: VERSION }, {
    instructions: instructions(settings),
    capabilities: { tools: { listChanged: false }, resources: { listChanged: false } },
  });
  addRecipes(sdk, server);
  for (const [name, tool] of Object.entries(TOOLS)) {
    const { title, description, isReadOnly = false } = tool;
    // A config's commands can do anything, whatever Sideeye puts back.
    const annotations = { readOnlyHint: isReadOnly, destructiveHint: !isReadOnly, openWorldHint: !isReadOnly };
    server.registerTool(
      name,
      { title, description, annotations, inputSchema: uncheckedSchemaOf(tool) },
      (given, context) => answer(name, given, context, settings, queue),
    );
  }
  return server;
}

function uncheckedSchemaOf({ signature }: Tool): StandardSchemaWithJSON<Record<string, unknown>> {
  const schema = (): Record<string, unknown> => inputSchemaOf(signature);
  return {
    "~standard": {
      version: 1,
      vendor: "sideeye",
      validate: (value) => ({ value: value as Record<string, unknown> }),
      jsonSchema: { input: schema, output: schema },
    },
  };
}

async function answer(
  tool: string,
  given: Record<string, unknown>,
  { mcpReq: request }: ServerContext,
  settings: Settings,
  queue: Queue,
): Promise<CallToolResult> {
  const notices = new ProgressNotices(request);
  try {
    const args = parseArguments(TOOLS[tool].signature, given);
    const run = (): Promise<Document> =>
      inWorker({ tool, args, settings }, request.signal, (progress) => notices.update(progress));
    return resultOf(await (TOOLS[tool].isReadOnly ? run() : queue.add(run)), tool, args);
  } catch (error) {
    // The SDK sends no answer to a call that was cancelled.
    return resultOf(refusalReport(error), tool, {});
  } finally {
    notices.close();
  }
}
