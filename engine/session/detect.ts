// Tells the platform from the records. Only messages count: other record types overlap, and change between versions.
import type { Adapter, Identity, Sink } from "./adapters/adapter.ts";
import { ClaudeAdapter, isClaudeMessage } from "./adapters/claude.ts";
import { CodexAdapter, isCodexMessage } from "./adapters/codex.ts";
import type { Fields } from "./adapters/fields.ts";
import { isOmpMessage, OmpAdapter } from "./adapters/omp.ts";
import { type Platform, PLATFORMS } from "./model/entry.ts";
import { SessionError } from "./model/log.ts";

const ADAPTERS = { "claude-code": ClaudeAdapter, codex: CodexAdapter, omp: OmpAdapter };

interface Candidate {
  platform: Platform;
  adapter: Adapter;
  recordsRead: number;
}

function platformOf(record: Fields): Platform | undefined {
  if (isClaudeMessage(record)) return "claude-code";
  if (isOmpMessage(record)) return "omp";
  return isCodexMessage(record) ? "codex" : undefined;
}

/** Until the first message every adapter reads along, so that no header has to be kept or read twice. */
export class Detector {
  #forced: Platform | undefined;
  #candidates: Candidate[];
  #found: Platform | undefined;
  #foreign: Platform | undefined;
  #isEmpty = true;

  constructor(forced?: Platform) {
    if (forced !== undefined && !PLATFORMS.includes(forced)) {
      throw new SessionError("UNSUPPORTED_PLATFORM", `There is no such platform: use ${PLATFORMS.join(", ")}`);
    }
    this.#forced = forced;
    this.#candidates = (forced ? [forced] : PLATFORMS).map((platform) => (
      { platform, adapter: new ADAPTERS[platform](), recordsRead: 0 }
    ));
  }

  read(record: Fields, sink: Sink): void {
    this.#isEmpty = false;
    const platform = platformOf(record);
    if (platform && platform !== this.#found) this.#meet(platform, sink.line);
    for (const candidate of this.#candidates) if (candidate.adapter.read(record, sink)) candidate.recordsRead++;
  }

  finish(): { platform: Platform; identity: Identity; recordsRead: number; unrecordedScripts: number[] } {
    if (!this.#found) throw this.#whyNoMessages();
    const [{ platform, adapter, recordsRead }] = this.#candidates;
    return {
      platform,
      identity: adapter.identity,
      recordsRead,
      unrecordedScripts: adapter.unrecordedScripts?.() ?? [],
    };
  }

  #meet(platform: Platform, line: number): void {
    if (this.#forced && platform !== this.#forced) this.#foreign ??= platform;
    else if (this.#found) {
      const fault = `line ${line} is a message of ${platform}, after messages of ${this.#found}`;
      throw new SessionError("AMBIGUOUS_PLATFORM", `The platform is ambiguous: ${fault}. Choose one with --platform`);
    } else {
      this.#found = platform;
      this.#candidates = this.#candidates.filter((candidate) => candidate.platform === platform);
    }
  }

  #whyNoMessages(): SessionError {
    if (this.#foreign) {
      const fault = `The log has no message of ${this.#forced}, but has some of ${this.#foreign}`;
      return new SessionError("NO_MESSAGES", `${fault}: leave out --platform`);
    }
    if (this.#isEmpty) return new SessionError("NO_MESSAGES", "The log holds no whole record: name a session's log");
    if (this.#candidates.some((candidate) => candidate.recordsRead)) {
      return new SessionError("NO_MESSAGES", "The log has a header but no message: try again once the session has one");
    }
    return new SessionError(
      this.#forced ? "NO_MESSAGES" : "UNSUPPORTED_PLATFORM",
      "No record is a message of Claude Code, Codex CLI, OMP or pi: name a session's log from one of them",
    );
  }
}
