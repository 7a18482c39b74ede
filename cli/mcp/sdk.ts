// All that is used of the SDK. Import only types from here: engine/support/packed_modules.ts says why.
// Named in full because a project that starts cli/main.ts by its address does not see this one's import map.
import { Buffer } from "node:buffer";

export {
  type CallToolResult,
  McpServer,
  ResourceNotFoundError,
  ResourceTemplate,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "npm:@modelcontextprotocol/server@2.6.0";
export { serveStdio, StdioServerTransport } from "npm:@modelcontextprotocol/server@2.6.0/stdio";

// The SDK takes this global for granted, and an older Deno gives it to no bundle.
if (!("Buffer" in globalThis)) Object.assign(globalThis, { Buffer });
