// What the agent's own log says of the repair, where it left one in its home.
import { inspectLog } from "../../session/inspect.ts";
import { orUndefined, parseJson } from "../../support/fallible.ts";
import { z } from "../../support/zod.ts";
import type { Receipt } from "../store/receipt.ts";
import { listFiles } from "./listing.ts";

type Agent = NonNullable<Receipt["agent"]>;

const LOG_PATH = /^\.(claude\/projects|codex\/sessions|(omp|pi)\/agent\/sessions)\/.*\.jsonl$/;
const MOST_BYTES = 128 * 2 ** 20, MOST_TRIES = 5;

const amount = z.optional(z.int().check(z.gte(0), z.lte(2 ** 32)));
const usageSchema = z.object({
  input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_read_input_tokens: amount,
  output_tokens: amount,
  input: amount,
  cacheRead: amount,
  cacheWrite: amount,
  output: amount,
});
const ofMessage = z.object({ message: z.object({ id: z.optional(z.string()), usage: usageSchema }) });
const ofCodex = z.object({ payload: z.object({ info: z.object({ total_token_usage: usageSchema }) }) });

/** Of the largest log. Undefined where there is none that can be read. */
export async function agentOf(home: string): Promise<Agent | undefined> {
  for (const path of orUndefined(() => logsIn(home)) ?? []) {
    try {
      const { source: { platform }, summary } = await inspectLog(path);
      return {
        platform,
        tokens: tokensIn(await Deno.readTextFile(path)),
        calls: summary.callCount,
        pending_failures: summary.pendingRecords,
        unchecked_edits: summary.uncheckedModifications,
      };
    } catch {
      // The log is the agent's to write, and the proof does not rest on it.
      continue;
    }
  }
}

function logsIn(home: string): string[] {
  return [...listFiles(home)].filter(([path, { isFile, size }]) => isFile && size <= MOST_BYTES && LOG_PATH.test(path))
    .sort(([, a], [, b]) => b.size - a.size).slice(0, MOST_TRIES).map(([path]) => `${home}/${path}`);
}

function tokensIn(log: string): Agent["tokens"] {
  // Claude Code repeats a message's usage with each of its parts, and Codex keeps a running total.
  const usages = new Map<string | number, z.infer<typeof usageSchema>>();
  for (const [number, line] of log.split("\n").entries()) {
    const record = line.includes('usage"') ? parseJson(line) : undefined;
    if (!record) continue;
    const message = ofMessage.safeParse(record).data?.message, total = ofCodex.safeParse(record).data?.payload.info;
    if (message) usages.set(message.id ?? number, message.usage);
    else if (total) usages.set("total", total.total_token_usage);
  }
  if (!usages.size) return undefined;
  const tokens = { input: 0, output: 0 };
  for (const usage of usages.values()) {
    for (const [name, count = 0] of Object.entries(usage)) {
      tokens[name.startsWith("output") ? "output" : "input"] += count;
    }
  }
  return tokens;
}
