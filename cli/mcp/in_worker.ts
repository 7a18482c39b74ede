// The server's side of a worker.
import type { Progress } from "../../engine/define/settings.ts";
import { Refusal } from "../../engine/support/refusal.ts";
import { ownLauncher } from "../support/launcher.ts";
import { log } from "./log.ts";
import { type Call, type Document, lineOf, messagesIn, type Notice, WORKER_VARIABLE } from "./messages.ts";

/** Settles only once the worker has gone, so after an abort the state is back by then. */
export async function inWorker(
  call: Call,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Document> {
  signal.throwIfAborted();
  const worker = new Deno.Command(Deno.execPath(), {
    args: [...ownLauncher().slice(1), "mcp"],
    env: { [WORKER_VARIABLE]: "1" },
    stdin: "piped",
    stdout: "piped",
    stderr: "inherit",
  }).spawn();
  // Writing fails only where the worker has died, which its status tells.
  const input = worker.stdin.getWriter(), hangUp = (): Promise<void> => input.close().catch(() => {});
  input.write(new TextEncoder().encode(lineOf(call))).catch(() => {});
  signal.addEventListener("abort", hangUp);

  const warnings: string[] = [];
  let document: Document | undefined;
  try {
    for await (const notice of messagesIn<Notice>(worker.stdout)) {
      if ("progress" in notice) onProgress(notice.progress);
      else if ("warning" in notice) warnings.push(notice.warning);
      else document = notice.document;
    }
  } finally {
    await hangUp();
    await worker.status;
  }
  // With no report to carry them, these would be lost: where files were kept, or that the state is not back.
  if (signal.aborted || !document) warnings.forEach(log);
  if (signal.aborted && document?.schema === "sideeye/report" && document.unknown_reason === "state_rewrite_failed") {
    log(`${document.message}. ${document.next_step}`);
  }
  if (document) return document;
  const { code, signal: killer } = await worker.status;
  throw new Refusal(
    "environment",
    `The run ${
      killer ? `was killed by ${killer}` : code ? `exited with status ${code}` : "was stopped"
    } before it had a result`,
    "Call again: a state that was left changed is put back first.",
  );
}
