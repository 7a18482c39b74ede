// Codex CLI's rollout records.
import type { Adapter, Identity, Sink } from "./adapter.ts";
import { judgeOutput, kindOfTool, type ToolKind } from "./codex_output.ts";
import { Scripts } from "./codex_scripts.ts";
import { argumentsOf, type Fields, fieldsOf, nameOf, textOf } from "./fields.ts";
import { timeOf } from "./time.ts";

const NOT_A_TURN = /^\s*(?:<environment_context>|<user_instructions>|<turn_aborted>|# AGENTS\.md)/;
const TOOL_ITEMS: unknown[] = [
  "function_call",
  "custom_tool_call",
  "local_shell_call",
  "function_call_output",
  "custom_tool_call_output",
];

/** The oldest logs hold their items bare. */
function itemOf(record: Fields): Fields {
  return record.type === "response_item" ? fieldsOf(record.payload) : record;
}

export function isCodexMessage(record: Fields): boolean {
  const item = itemOf(record);
  // OMP's records are of type "message" too, but keep the role inside.
  return item.type === "message" ? typeof item.role === "string" && !item.message : TOOL_ITEMS.includes(item.type);
}

export class CodexAdapter implements Adapter {
  readonly identity: Identity = {};
  /** By call id, since an output does not name its tool. */
  #kinds = new Map<string | undefined, ToolKind>();
  #scripts = new Scripts();

  read(record: Fields, sink: Sink): boolean {
    if (record.type === "event_msg") return this.#scripts.readEvent(record, (id) => this.#kinds.has(id), sink);
    if (!isCodexMessage(record)) return this.#readHeader(record);
    sink.directory = this.identity.directory;
    const item = itemOf(record), id = nameOf(item.call_id), name = nameOf(item.name);
    sink.time = timeOf(record.timestamp);
    switch (item.type) {
      case "message": {
        const text = textOf(item.content), isTurn = item.role === "user" && !NOT_A_TURN.test(text);
        sink.text(isTurn ? "user" : item.role === "assistant" ? "assistant" : "note", text);
        break;
      }
      case "function_call":
        this.#call(id, name, argumentsOf(item.arguments), sink);
        break;
      case "custom_tool_call":
        this.#call(id, name, item.input ?? undefined, sink);
        break;
      case "local_shell_call":
        this.#call(id ?? nameOf(item.id), "local_shell", item.action ?? undefined, sink);
        break;
      default: {
        const kind = this.#kinds.get(id) ?? (name ? kindOfTool(name, undefined) : undefined);
        const { text, verdict } = judgeOutput(item.output, kind);
        if (kind === "exec") this.#scripts.end(id, verdict.state);
        sink.result(id, name, text, verdict);
      }
    }
    return true;
  }

  unrecordedScripts(): number[] {
    return this.#scripts.unrecorded();
  }

  #call(id: string | undefined, name: string | undefined, args: unknown, sink: Sink): void {
    const kind = kindOfTool(name ?? "", args);
    if (id) this.#kinds.set(id, kind);
    if (kind === "exec" && typeof args === "string") this.#scripts.begin(id, args, sink.line);
    sink.call(id, name, args);
  }

  #readHeader(record: Fields): boolean {
    const { identity } = this, payload = fieldsOf(record.payload);
    if (record.type === undefined && nameOf(record.id) && nameOf(record.timestamp)) {
      identity.sessionId ??= nameOf(record.id);
      return true;
    }
    if (record.type !== "session_meta" && record.type !== "turn_context") return false;
    identity.directory ??= nameOf(payload.cwd);
    // A fork repeats its origin's header after its own.
    if (record.type === "session_meta" && !identity.sessionId) {
      const spawn = fieldsOf(fieldsOf(fieldsOf(payload.source).subagent).thread_spawn);
      identity.sessionId = nameOf(payload.id);
      identity.parentSessionId = nameOf(spawn.parent_thread_id);
    }
    return true;
  }
}
