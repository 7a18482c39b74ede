// The members of a suite side by side. Each worker is the same command line, and is told which member to run.
import type { Options } from "../../../engine/api/options.ts";
import { besideOthers } from "../../../engine/api/suite/side_by_side.ts";
import { refusalReport } from "../../../engine/report/report.ts";
import type { Report } from "../../../engine/report/schema.ts";
import { SUITE_WORKER_WORD } from "../../support/suite_worker_word.ts";
import { serve } from "../../workers/serve.ts";
import { endedEarly, WorkerProcess } from "../../workers/worker_process.ts";

interface Request {
  path: string;
  jobs: number;
}

/** Without a report, the member must run alone. */
interface Answer {
  report?: Report;
}

/**
 * Runs each group in order, and up to `options.jobs` of them at once. A member that must run alone gets no report.
 * Resolves to the warnings of those, which may say where files were kept.
 */
export async function runInWorkers(
  groups: string[][],
  options: Options,
  onReport: (path: string, report: Report, seconds: number) => void,
): Promise<Map<string, string[]>> {
  const untold = new Map<string, string[]>();
  const waiting = [...groups], signal = options.signal!, running: string[] = [];
  const workers = Math.min(options.jobs!, groups.length), jobs = Math.floor(options.jobs! / workers);
  const runGroups = async (): Promise<void> => {
    let worker: WorkerProcess<Request, Answer> | undefined;
    try {
      for (let group; (group = waiting.shift());) {
        for (const path of group) {
          if (signal.aborted) return;
          worker ??= new WorkerProcess([SUITE_WORKER_WORD, ...Deno.args], signal);
          const start = performance.now(), warnings: string[] = [];
          running.push(path);
          let answer = await worker.ask({ path, jobs }, {
            onWarning: (warning) => (warnings.push(warning), options.onWarning?.(warning)),
            // The one line shows the member that has been running longest.
            onProgress: (progress) => running[0] === path && options.onProgress?.(progress),
          });
          running.splice(running.indexOf(path), 1);
          if (!answer) {
            const refusal = endedEarly(await worker.close(), "Run it again");
            [worker, answer] = [undefined, signal.aborted ? {} : { report: refusalReport(refusal) }];
          }
          if (answer.report) onReport(path, { ...answer.report, source: path }, (performance.now() - start) / 1000);
          else untold.set(path, warnings);
        }
      }
    } finally {
      await worker?.close();
    }
  };
  // Every state is back before anything is thrown.
  const ends = await Promise.allSettled(Array.from({ length: workers }, runGroups));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  return untold;
}

/** Returns the exit status. */
export function serveMembers(
  options: Options,
  reportOn: (path: string, options: Options) => Promise<Report>,
): Promise<number> {
  return serve<Request, Answer>(
    async ({ path, jobs }, own) => ({
      report: await besideOthers((options) => reportOn(path, options), { ...options, ...own, jobs }),
    }),
    (error) => ({ report: refusalReport(error) }),
  );
}
