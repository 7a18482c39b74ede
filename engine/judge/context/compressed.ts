// Asks a format's own tool what a compressed file holds, since one content can be packed in many ways.
import type { Content } from "../../journal/tree/content.ts";
import { textAt } from "../rules/sqlite_files.ts";

/** By the bytes with which their files start. */
const TOOLS = { gzip: "\x1f\x8b", zstd: "\x28\xb5\x2f\xfd", xz: "\xfd7zXZ\0", bzip2: "BZh", lz4: "\x04\x22\x4d\x18" };
const CHUNK = 1024 * 1024, PATIENCE_MILLISECONDS = 60_000;

/** False too where either is damaged, or the tool is not installed. */
export async function unpackAlike(a: Content, b: Content): Promise<boolean> {
  const tool = toolFor(a), digest = tool && tool === toolFor(b) && await digestOfUnpacked(tool, a);
  return !!digest && digest === await digestOfUnpacked(tool, b);
}

function toolFor(content: Content): string | undefined {
  const head = textAt(content, 0, Math.min(content.size, 8));
  return Object.entries(TOOLS).find(([, magic]) => head.startsWith(magic))?.[0];
}

async function digestOfUnpacked(tool: string, content: Content): Promise<string | undefined> {
  const hash = (await import("node:crypto")).createHash("sha256");
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command(tool, {
      ...{ args: ["-dc"], cwd: "/", stdin: "piped", stdout: "piped", stderr: "piped" } as const,
      // Each of them takes options from the environment.
      ...{ clearEnv: true, env: { PATH: Deno.env.get("PATH") ?? "" } },
      signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
    }).spawn();
  } catch {
    return undefined;
  }
  const [{ success }, wasRead, complaint] = await Promise.all([
    child.status,
    streamOf(content).pipeTo(child.stdin).then(() => true, () => false),
    new Response(child.stderr).text(),
    child.stdout.pipeTo(new WritableStream({ write: (piece) => void hash.update(piece) })),
  ]);
  // bzip2 only warns of bytes behind the last stream.
  return success && wasRead && !complaint ? hash.digest("hex") : undefined;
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
