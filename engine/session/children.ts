// Relates logs that are already listed. It reads no file, so it cannot lead outside that list.
import type { Log } from "./model/log.ts";

/** Paths must be spelt alike: all absolute, say. Only Codex needs the ids. */
export interface ListedLog extends Partial<Pick<Log, "platform" | "sessionId" | "parentSessionId">> {
  path: string;
}

/** The log that started `log` as a sub-agent, if it is among `logs`. */
export function parentOf<T extends ListedLog>(log: ListedLog, logs: readonly T[]): T | undefined {
  const { path, platform, parentSessionId } = log;
  if (platform === "codex") {
    if (parentSessionId === undefined) return undefined;
    return logs.find((other) =>
      other.sessionId === parentSessionId && other.platform === "codex" && other.path !== path
    );
  }
  // A workflow's agents are in folders of their own under subagents/.
  const claude = platform === "omp" ? undefined : /^(.+)\/subagents\/(?:[^/]+\/)*agent-[^/]*\.jsonl$/s.exec(path)?.[1];
  const omp = platform === "claude-code" ? undefined : /^(.+)\/[^/]+\.jsonl$/s.exec(path)?.[1];
  const folder = claude ?? omp, parent = folder && `${folder}.jsonl`;
  return logs.find((other) => other.path === parent);
}
