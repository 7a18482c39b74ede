/// <reference lib="dom" />
// The parts that every page is made of. Their styles are in base.css.
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { number } from "../../support/words.ts";

interface Parent {
  children?: ComponentChildren;
}

/** Each has a glyph of its own, so that colour is never the only sign. */
const GLYPHS = { good: "✓", bad: "✕", warn: "!", busy: "◐", unsure: "?", off: "–", plain: "" };
export type Tone = keyof typeof GLYPHS;

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }): VNode {
  return <span class={`badge ${tone}`}>{GLYPHS[tone] && <span aria-hidden="true">{GLYPHS[tone]}</span>}{children}
  </span>;
}

export function Notice({ tone = "plain", children }: Parent & { tone?: Tone }): VNode | null {
  return children ? <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>{children}</p> : null;
}

export function Section({ title, count, children }: Parent & { title: string; count?: number }): VNode {
  const id = useId();
  return (
    <section class="section" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {count !== undefined && <span class="count">{number(count)}</span>}
      </header>
      {children}
    </section>
  );
}

/** One row of a `<dl>`. */
export function Fact({ name, children }: Parent & { name: string }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function More(
  { shown, total, noun, onMore }: { shown: number; total: number; noun: string; onMore(): void },
): VNode | null {
  if (shown >= total) return null;
  return (
    <p class="more">
      <button type="button" onClick={onMore}>More {noun}</button>
      <span class="quiet">{number(shown)} of {number(total)}</span>
    </p>
  );
}

/** Modal for as long as it is rendered. */
export function Dialog({ title, onClose, children }: Parent & { title: string; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>Close</button>
      </header>
      {children}
    </dialog>
  );
}

interface ShellProps extends Parent {
  name: string;
  listName: string;
  list: ComponentChildren;
  /** Which side a narrow screen shows. The other is hidden but stays, with all that was typed in it. */
  showing: "list" | "content";
}

export function Shell({ name, listName, list, showing, children }: ShellProps): VNode {
  const nav = useRef<HTMLElement>(null), main = useRef<HTMLElement>(null), shown = useRef(showing);
  useLayoutEffect(() => {
    const [from, to] = showing === "list" ? [main, nav] : [nav, main];
    // The focus would be lost with the side that went.
    if (shown.current !== showing && !from.current?.offsetWidth) to.current?.focus();
    shown.current = showing;
  }, [showing]);
  return (
    <div class={`shell showing-${showing}`}>
      <nav ref={nav} aria-label={listName} tabIndex={-1}>
        <p class="brand">
          <img src="icon.svg" alt="" />
          <b>Sideeye</b> {name}
        </p>
        {list}
      </nav>
      <main ref={main} tabIndex={-1}>{children}</main>
    </div>
  );
}
