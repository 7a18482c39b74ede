// What Sideeye and a worker say to each other: one JSON value a line. The end of a worker's input stops it.
import type { Progress } from "../../engine/define/settings.ts";

export type Notice<Answer> = { progress: Progress } | { warning: string } | { answer: Answer };

export function lineOf(message: object): string {
  return `${JSON.stringify(message)}\n`;
}

/** A last line that was cut short is dropped. */
export async function* messagesIn<Message>(stream: ReadableStream<Uint8Array>): AsyncGenerator<Message, void> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of stream) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) yield JSON.parse(line);
  }
}
