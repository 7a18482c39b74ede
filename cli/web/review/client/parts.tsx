// What the findings have in common.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { CallState } from "../../../../engine/session/model/analysis.ts";
import type { Platform, Reference } from "../../../../engine/session/model/entry.ts";
import { useAnswer } from "../../client/api.ts";
import { Badge, More, Notice, type Tone } from "../../client/components.tsx";
import { number } from "../../../support/words.ts";
import type { Excerpt, Lists, Slice } from "../protocol.ts";
import { useView } from "./view.ts";

export const STEP = 5;

export const PLATFORM_NAMES: Record<Platform, string> = {
  "claude-code": "Claude Code",
  codex: "Codex CLI",
  omp: "OMP/pi",
};

export const STATE_TONES: Record<CallState, Tone> = {
  success: "good",
  failure: "bad",
  running: "busy",
  cancelled: "off",
  unknown: "unsure",
  "no-result": "unsure",
};

export function State({ state, count, exitCode }: { state: CallState; count?: number; exitCode?: number }): VNode {
  const words = [count && number(count), state.replace("-", " "), exitCode !== undefined && `· exit ${exitCode}`];
  return <Badge tone={STATE_TONES[state]}>{words.filter(Boolean).join(" ")}</Badge>;
}

export function Jump({ to, name = "line" }: { to?: Reference; name?: string }): VNode | null {
  const { jump } = useView();
  return to ? <button type="button" class="link" onClick={() => jump(to)}>{name} {to.line}</button> : null;
}

export function Quote({ excerpt: { text, length } }: { excerpt: Excerpt }): VNode {
  return <pre class="block">{text}{text.length < length && "…"}{!length && <span class="quiet">(empty)</span>}</pre>;
}

/** Its content is neither drawn nor asked for until it is open. */
export function Fold({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  );
}

interface PagedProps<Name extends keyof Lists> {
  list: Name;
  of?: number;
  noun: string;
  step?: number;
  /** Wraps the list, once its total is known. */
  frame?(total: number, list: VNode): VNode | null;
  children(item: Lists[Name]): ComponentChildren;
}

export function Paged<Name extends keyof Lists>(
  { list, of = 0, noun, step = STEP, frame, children }: PagedProps<Name>,
): VNode | null {
  const [count, setCount] = useState(step);
  const { value, error } = useAnswer<Slice<Lists[Name]>>(useView().at(list, { count, of }));
  if (!value) return <Notice tone="bad">{error}</Notice>;
  const content = (
    <div class={`stack ${list}`}>
      <ul>{value.items.map((item, index) => <li key={index}>{children(item)}</li>)}</ul>
      <More shown={value.items.length} total={value.total} noun={noun} onMore={() => setCount(count + step)} />
    </div>
  );
  return frame ? frame(value.total, content) : content;
}
