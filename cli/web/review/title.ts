// What a transcript is called: the first thing that its user asked for, without the markup that the agent adds.
import type { Entry } from "../../../engine/session/model/entry.ts";

const MAX_LENGTH = 160;

/** A wrapper's name has a hyphen or an underscore, which tells it from HTML that the user typed. */
const LEADING_WRAPPER = /^\s*<([a-z]+[-_][\w-]+|skill)(\s[^<>]*)?>([^]*?)<\/\1>/;

/** Empty where the user said nothing. */
export function titleOf(entries: Entry[]): string {
  let fallback = "";
  for (const [index, entry] of entries.entries()) {
    if (entry.kind !== "text" || entry.role !== "user") continue;
    const typed = asTyped(entry.text).slice(0, MAX_LENGTH).replace(/\s+/g, " ");
    if (typed && !isLocalOutput(entries[index + 1])) return typed;
    fallback ||= typed;
  }
  return fallback;
}

/** It follows a command such as /clear or /model, which asks nothing of the agent. */
function isLocalOutput(entry: Entry | undefined): boolean {
  return entry?.kind === "text" && /^\s*<(?:local-command|bash)-std(?:out|err)>/.test(entry.text);
}

function asTyped(text: string): string {
  const parts = new Map<string, string>();
  for (let match; (match = LEADING_WRAPPER.exec(text)); text = text.slice(match[0].length)) {
    const [, tag, attributes = "", content] = match;
    parts.set(tag, tag === "skill" ? /name="([^"]*)"/.exec(attributes)?.[1] ?? "" : content.trim());
  }
  const after = (sign: string, name?: string): string | undefined =>
    name && (name.startsWith(sign) ? name : sign + name);
  return [
    after("/", parts.get("command-name") ?? parts.get("command-message")),
    parts.get("command-args"),
    after("/skill:", parts.get("skill")),
    after("!", parts.get("bash-input")),
    text.trim(),
  ].filter(Boolean).join(" ");
}
