// The server's side of a worker.
import type { Progress } from "../../engine/define/settings.ts";
import { endedEarly, WorkerProcess } from "../workers/worker_process.ts";
import { log } from "./log.ts";
import { type Call, type Document, WORKER_VARIABLE } from "./messages.ts";

/** Settles only once the worker has gone, so after an abort the state is back by then. */
export async function inWorker(
  call: Call,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Document> {
  const worker = new WorkerProcess<Call, Document>(["mcp"], signal, { [WORKER_VARIABLE]: "1" });
  const warnings: string[] = [], onWarning = (warning: string): number => warnings.push(warning);
  const document = await worker.ask(call, { onProgress, onWarning }).finally(() => worker.close());
  // With no report to carry them, these would be lost: where files were kept, or that the state is not back.
  if (signal.aborted || !document) warnings.forEach(log);
  if (signal.aborted && document?.schema === "sideeye/report" && document.unknown_reason === "state_rewrite_failed") {
    log(`${document.message}. ${document.next_step}`);
  }
  if (!document) throw endedEarly(await worker.close(), "Call again");
  return document;
}
