// Claude Code's records.
import type { Adapter, Identity, Sink, Verdict } from "./adapter.ts";
import { Sidechains } from "./claude_sidechains.ts";
import { type Fields, fieldsOf, isFields, nameOf, textOf } from "./fields.ts";
import { timeOf } from "./time.ts";

const NOT_A_TURN = /^\s*(?:\[Request interrupted|<local-command-|<task-notification>)/;
const CANCELLATION = /^(?:The user doesn't want to|\[Request interrupted)/;

export function isClaudeMessage({ type, message }: Fields): boolean {
  if ((type !== "user" && type !== "assistant") || !isFields(message)) return false;
  return typeof message.content === "string" || Array.isArray(message.content);
}

export class ClaudeAdapter implements Adapter {
  readonly identity: Identity = {};
  #sidechains = new Sidechains();

  read(record: Fields, sink: Sink): boolean {
    if (!isClaudeMessage(record)) {
      // System and progress records are links of a child's chain too.
      if (record.isSidechain === true) this.#sidechains.transcriptOf(record);
      return false;
    }
    sink.transcript = this.#sidechains.transcriptOf(record);
    sink.time = timeOf(record.timestamp);
    sink.directory = nameOf(record.cwd);
    this.identity.sessionId ??= nameOf(record.sessionId);
    this.identity.directory ??= nameOf(record.cwd);
    // A child's own file carries its parent's session id.
    if (this.#sidechains.isChildFile) this.identity.parentSessionId = this.identity.sessionId;

    const { content } = fieldsOf(record.message), isUser = record.type === "user";
    if (Array.isArray(content) && (!isUser || content.some(isToolBlock))) {
      for (const block of content) readBlock(block, record, sink);
    } else {
      const text = textOf(content);
      sink.text(!isUser ? "assistant" : startsTurn(record, text) ? "user" : "note", text);
    }
    return true;
  }
}

function isToolBlock(block: unknown): boolean {
  const { type } = fieldsOf(block);
  return type === "tool_result" || type === "tool_use";
}

function startsTurn(record: Fields, text: string): boolean {
  return record.isMeta !== true && record.isCompactSummary !== true && !NOT_A_TURN.test(text);
}

function readBlock(value: unknown, record: Fields, sink: Sink): void {
  const block = fieldsOf(value);
  if (block.type === "tool_use") sink.call(nameOf(block.id), nameOf(block.name), block.input ?? undefined);
  else if (block.type === "tool_result") {
    const text = textOf(block.content), verdict = judge(block.is_error === true, text, fieldsOf(record.toolUseResult));
    sink.result(nameOf(block.tool_use_id), undefined, text, verdict);
  } else sink.text(record.type === "user" ? "note" : "assistant", textOf(value));
}

function judge(isError: boolean, text: string, extra: Fields): Verdict {
  const markers = isError ? ["is_error"] : [];
  if (extra.interrupted === true) return { state: "cancelled", markers: [...markers, "interrupted"] };
  if (isError && CANCELLATION.test(text)) return { state: "cancelled", markers: [...markers, "cancellation text"] };
  if (isError) return { state: "failure", markers };
  if (extra.backgroundTaskId) return { state: "running", markers: ["backgroundTaskId"] };
  // A sub-agent's records can lack toolUseResult.
  if (text.startsWith("Command running in background with ID")) {
    return { state: "running", markers: ["background text"] };
  }
  // Claude Code calls exit 1 no error if the script ends in grep, diff or test, whichever command gave it.
  if (nameOf(extra.returnCodeInterpretation)) return { state: "success", markers, exitCode: 1 };
  return { state: "success", markers };
}
