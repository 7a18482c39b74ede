// The logs on offer. The page knows them by id, and can name no path.
import { baseName } from "../../../engine/support/paths.ts";
import { parentOf } from "../../../engine/session/children.ts";
import type { Platform } from "../../../engine/session/model/entry.ts";
import { type Log, SessionError } from "../../../engine/session/model/log.ts";
import { sha256 } from "../../../ffi/build.ts";
import { HttpError } from "../routes.ts";
import { type LogFile, logFileAt, logsUnder } from "./log_files.ts";
import type { ListedLog } from "./protocol.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";

/** The one shown, the one that replaces it, and one for a second tab. Each holds a whole log. */
const KEPT_SNAPSHOTS = 3;

interface Known
  extends Pick<ListedLog, "summary" | "error">, Partial<Pick<Log, "platform" | "sessionId" | "parentSessionId">> {
  stamp: string;
}

export class Library {
  readonly #paths = new Map<string, string>();
  readonly #ids = new Map<string, string>();
  readonly #known = new Map<string, Known>();
  #kept: { file: LogFile; snapshot: Promise<Snapshot> }[] = [];
  #isSummarising = false;

  /** `roots` are real paths. */
  constructor(readonly roots: string[], readonly platform?: Platform) {}

  /** Answers at once. What takes reading a log to know comes in a later answer. */
  async list(): Promise<ListedLog[]> {
    const files = await logsUnder(this.roots);
    for (const { path } of files) {
      const id = this.#ids.get(path) ?? (await sha256(new TextEncoder().encode(path))).slice(0, 16);
      this.#ids.set(path, id);
      this.#paths.set(id, path);
    }
    this.#summarise(files);
    const logs = files.map((file) => ({ ...file, ...this.#known.get(file.path), id: this.#ids.get(file.path)! }));
    return logs.map((log) => {
      const { id, path, modified, summary, error } = log;
      return { id, name: baseName(path), modified, parent: parentOf(log, logs)?.id, summary, error };
    });
  }

  async current(id: string): Promise<Snapshot> {
    const path = this.#paths.get(id), file = path && await logFileAt(path);
    if (!file) throw new HttpError(404, "This log is not under the given paths any more");
    const kept = this.#keptOf(file) ?? { file, snapshot: this.#read(file) };
    this.#kept = [kept, ...this.#kept.filter((other) => other !== kept)].slice(0, KEPT_SNAPSHOTS);
    return kept.snapshot;
  }

  async at(id: string, revision: string): Promise<Snapshot> {
    for (const { file, snapshot } of this.#kept.toReversed()) {
      const found = file.path === this.#paths.get(id) && await snapshot.catch(() => undefined);
      if (found && found.log.sha256 === revision) return found;
    }
    const snapshot = await this.current(id);
    if (snapshot.log.sha256 !== revision) throw new HttpError(409, "The log has changed, and is being read again");
    return snapshot;
  }

  #keptOf({ path, stamp }: LogFile): { file: LogFile; snapshot: Promise<Snapshot> } | undefined {
    return this.#kept.find(({ file }) => file.path === path && file.stamp === stamp);
  }

  async #read({ path, stamp }: LogFile): Promise<Snapshot> {
    try {
      const snapshot = await takeSnapshot(path, this.platform), [{ title }] = snapshot.transcripts.values();
      const { platform, sessionId, parentSessionId } = snapshot.log, { pendingEvents } = snapshot.whole.totals;
      // A slice of a string keeps the whole alive, so the title is copied.
      const summary = { title: structuredClone(title), platform, pendingEvents };
      this.#known.set(path, { stamp, platform, sessionId, parentSessionId, summary });
      return snapshot;
    } catch (error) {
      this.#known.set(path, { stamp, error: error instanceof SessionError ? error.message : "Sideeye failed on it" });
      throw error instanceof SessionError ? new HttpError(422, error.message) : error;
    }
  }

  /** One log at a time, and without keeping it. Those that are open are left to {@link current}. */
  async #summarise(files: LogFile[]): Promise<void> {
    if (this.#isSummarising) return;
    this.#isSummarising = true;
    for (const { path, stamp } of files) {
      if (this.#known.get(path)?.stamp === stamp) continue;
      const file = await logFileAt(path);
      if (file && this.#kept[0]?.file.path !== path) await this.#read(file).catch(() => {});
    }
    this.#isSummarising = false;
  }
}
