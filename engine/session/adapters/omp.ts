// The records of OMP and of pi, from which it descends.
import type { Adapter, Identity, Sink } from "./adapter.ts";
import { argumentsOf, type Fields, fieldsOf, nameOf, textOf } from "./fields.ts";
import { judgeResult } from "./omp_result.ts";
import { timeOf } from "./time.ts";

export function isOmpMessage(record: Fields): boolean {
  return record.type === "message" && typeof fieldsOf(record.message).role === "string";
}

export class OmpAdapter implements Adapter {
  readonly identity: Identity = {};

  read(record: Fields, sink: Sink): boolean {
    if (record.type === "session") {
      this.identity.sessionId ??= nameOf(record.id);
      this.identity.directory ??= nameOf(record.cwd);
      return true;
    }
    if (!isOmpMessage(record)) return false;
    const message = fieldsOf(record.message);
    sink.time = timeOf(record.timestamp) ?? timeOf(message.timestamp);
    sink.directory = this.identity.directory;
    if (message.role === "assistant") readAssistant(message, sink);
    else if (message.role === "user") sink.text("user", textOf(message.content));
    else if (message.role === "developer") sink.text("note", textOf(message.content));
    else if (message.role === "toolResult") {
      const text = textOf(message.content);
      sink.result(nameOf(message.toolCallId), nameOf(message.toolName), text, judgeResult(message, text));
    } else return false;
    return true;
  }
}

function readAssistant({ content, errorMessage }: Fields, sink: Sink): void {
  for (const value of Array.isArray(content) ? content : [textOf(content)]) {
    const block = fieldsOf(value);
    if (block.type === "toolCall") sink.call(nameOf(block.id), nameOf(block.name), argumentsOf(block.arguments));
    else sink.text("assistant", textOf(value));
  }
  // It tells a reader why the calls above have no result.
  sink.text("note", textOf(errorMessage));
}
