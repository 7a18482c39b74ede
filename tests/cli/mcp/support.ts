// The SDK's own client, connected to a `sideeye mcp` whose process the test holds.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { finished } from "../../support/scratch.ts";

export const GENERATIONS = { initialize: "legacy", "2026-07-28": { pin: "2026-07-28" } };

/** Unlike the SDK's stdio transport, it keeps every line of stdout, and never kills the server. */
class PipeTransport {
  received = [];
  strays = [];

  constructor(child) {
    this.child = child;
    this.input = child.stdin.getWriter();
  }

  start() {
    this.ended = (async () => {
      let rest = "";
      for await (const text of this.child.stdout.pipeThrough(new TextDecoderStream())) {
        const lines = (rest + text).split("\n");
        rest = lines.pop();
        for (const line of lines) {
          if (!line.includes('"jsonrpc":"2.0"')) this.strays.push(line);
          else this.received.push(JSON.parse(line)), this.onmessage?.(JSON.parse(line));
        }
      }
      if (rest) this.strays.push(rest);
      this.onclose?.();
    })();
    return Promise.resolve();
  }

  send(message) {
    return this.input.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`));
  }

  close() {
    return this.input.close().catch(() => {});
  }
}

export function newClient(mode) {
  return new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
}

/** Serves `s.dir` while `use` runs, and asserts that stdout held only protocol. Resolves to the server's stderr. */
export async function withServer(s, sideeye, { mode = "legacy", env }, use) {
  const child = s.spawn([...sideeye, "mcp"], {
    stdin: "piped",
    cwd: s.root,
    env: { SIDEEYE_MCP_ROOT: s.dir, SIDEEYE_MCP_WORK: s.work, ...env },
  });
  const transport = new PipeTransport(child), client = newClient(mode), stderr = new Response(child.stderr).text();
  const call = async (tool, args, options) => {
    const result = await client.callTool({ name: `sideeye_${tool}`, arguments: args }, options);
    return { isError: result.isError, text: result.content[0].text, report: result.structuredContent };
  };
  try {
    await client.connect(transport);
    await use({ client, call, child, transport });
  } finally {
    await transport.close();
    await Promise.all([child.status, transport.ended, stderr]);
  }
  assert.deepEqual(transport.strays, []);
  return await stderr;
}

/** A config over `state`, whose commands are shell scripts. */
export function config({ state = "./state", ...commands }) {
  const lines = Object.entries(commands).map(([key, script]) => `${key} = ${JSON.stringify(["sh", "-ec", script])}`);
  return `[world]\nstate = ${JSON.stringify(state)}\n[define]\n${lines.join("\n")}\n`;
}

export async function buildBundle(root) {
  const directory = Deno.makeTempDirSync({ dir: Deno.env.get("SIDEEYE_TEST_SCRATCH") });
  globalThis.addEventListener("unload", () => Deno.removeSync(directory, { recursive: true }));
  const args = ["task", "bundle", `${directory}/sideeye.js`];
  const built = await finished(
    new Deno.Command(Deno.execPath(), { args, cwd: root, stdout: "piped", stderr: "piped" }).spawn(),
  );
  assert.equal(built.code, 0, built.stderr);
  return [Deno.execPath(), "run", "-A", "--no-config", args[2]];
}
