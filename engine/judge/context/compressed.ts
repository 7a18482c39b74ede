// Asks a format's own tool what a compressed file holds, since one content can be packed in many ways.
import type { Content } from "../../journal/tree/content.ts";
import { textAt } from "../rules/sqlite_files.ts";

/** By the bytes with which their files start. */
const TOOLS = { gzip: "\x1f\x8b", zstd: "\x28\xb5\x2f\xfd", xz: "\xfd7zXZ\0", bzip2: "BZh", lz4: "\x04\x22\x4d\x18" };
const CHUNK = 1024 * 1024, PATIENCE_MILLISECONDS = 60_000;

/** `unknown` where the tool is not installed, or takes too long. */
type Unpacked = { digest: string } | "damaged" | "unknown";

const unpacked = new WeakMap<Content, Promise<Unpacked>>();

/** False too where either is damaged. Where that cannot be told, the tool that would have had to tell. */
export async function unpackAlike(a: Content, b: Content): Promise<boolean | { needs: string }> {
  const tool = toolFor(a);
  if (!tool || tool !== toolFor(b)) return false;
  for (const content of [a, b]) if (!unpacked.has(content)) unpacked.set(content, unpack(tool, content));
  const [first, second] = await Promise.all([unpacked.get(a)!, unpacked.get(b)!]);
  if (first === "damaged" || second === "damaged") return false;
  return first === "unknown" || second === "unknown" ? { needs: tool } : first.digest === second.digest;
}

function toolFor(content: Content): string | undefined {
  const head = textAt(content, 0, Math.min(content.size, 8));
  return Object.entries(TOOLS).find(([, magic]) => head.startsWith(magic))?.[0];
}

async function unpack(tool: string, content: Content): Promise<Unpacked> {
  const hash = (await import("node:crypto")).createHash("sha256"), signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command(tool, {
      ...{ args: ["-dc"], cwd: "/", stdin: "piped", stdout: "piped", stderr: "piped" } as const,
      // Each of them takes options from the environment.
      ...{ clearEnv: true, env: { PATH: Deno.env.get("PATH") ?? "" } },
      signal,
    }).spawn();
  } catch {
    return "unknown";
  }
  const [{ success }, wasRead, complaint] = await Promise.all([
    child.status,
    streamOf(content).pipeTo(child.stdin).then(() => true, () => false),
    new Response(child.stderr).text(),
    child.stdout.pipeTo(new WritableStream({ write: (piece) => void hash.update(piece) })),
  ]);
  if (signal.aborted) return "unknown";
  // bzip2 only warns of bytes behind the last stream.
  return success && wasRead && !complaint ? { digest: hash.digest("hex") } : "damaged";
}

function streamOf(content: Content): ReadableStream<Uint8Array> {
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      const piece = new Uint8Array(Math.min(CHUNK, content.size - at));
      content.read(at, piece);
      controller.enqueue(piece);
      if ((at += piece.length) === content.size) controller.close();
    },
  });
}
