// Names the mistake behind a finding, by fixed rules over the calls of its window.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Finding } from "../judge/finding.ts";
import { below, isWithin, join } from "../paths.ts";
import type { Call } from "../record/journal.ts";
import type { Pattern } from "./advice.ts";

/** `hasCopy` says whether a path's old bytes are in a file that the run made. The returned path is state-relative. */
export function patternOf(finding: Finding, hasCopy: (path: Bytes) => boolean): { pattern: Pattern; path: Bytes } {
  const { journal: { root, calls, start, final }, window: { rule, subject, first, last } } = finding;
  const opener: Call | undefined = calls[first - 2], closer: Call | undefined = calls[last - 1];
  const targetOf = (call: Call): Bytes =>
    call.op === "link" || (call.op === "rename" && !start.lookup(below(root, call.path))) ? call.to! : call.path;
  const path = subject ?? (opener && isWithin(targetOf(opener), root) ? below(root, targetOf(opener)) : "");
  const named = (pattern: Pattern): { pattern: Pattern; path: Bytes } => ({ pattern, path });
  if (rule === "not_durable") return named("success claimed early");
  if (rule === "partial") return named("created then filled");
  if (rule === "stuck") return named("leftover blocks the next run");
  if (!opener) return named("several files out of step");

  const absolute = join(root, path);
  const concernsPath = (call: Call): boolean =>
    [call.path, call.to].some((end) => end && (isWithin(absolute, end) || isWithin(end, absolute)));
  if (rule === "checker") {
    const isTemporary = !start.lookup(path) && !final.lookup(path);
    if (isTemporary) return named("leftover blocks the next run");
    if (closer && !concernsPath(closer)) return named("several files out of step");
    if (!start.lookup(path)) return named(opener.op === "open" ? "created then filled" : "several files out of step");
  }

  const next = calls.slice(first - 1).find((call) => concernsPath(call) && !call.failed);
  if (opener.op === "unlink") {
    return named(next?.op === "rename" || next?.op === "link" ? "unlink then rename" : "replaced in several steps");
  }
  if (opener.op === "rename") {
    return named(opener.path === absolute && next?.op === "open" ? "backup then write" : "replaced in several steps");
  }
  if (opener.op !== "open" && opener.op !== "truncate" && opener.op !== "write") {
    return named("replaced in several steps");
  }
  if (opener.op === "open" && opener.effects.some(({ type }) => type === "create")) {
    return named("replaced in several steps");
  }
  if (hasCopy(path)) return named("backup then write");
  const emptied = opener.effects.some((effect) => effect.type === "resize" && effect.size === 0);
  return named(emptied ? "truncate then write" : "overwrite in place");
}
