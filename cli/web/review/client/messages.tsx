/// <reference lib="dom" />
// The message pane.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Reference } from "../../../../engine/session/model/entry.ts";
import { useAnswer } from "../../client/api.ts";
import { Notice } from "../../client/components.tsx";
import { amount, number } from "../../../support/words.ts";
import type { Message } from "../protocol.ts";
import { useMessageWindow } from "./message_window.ts";
import { Jump, State, STATE_TONES } from "./parts.tsx";
import { useView } from "./view.ts";

const KINDS = { user: "User", assistant: "Assistant", note: "Context", call: "Call", result: "Result" };
const LAST_LINE = 1e14, MORE_CHARACTERS = 50_000;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export function Messages(
  { total, target, children }: { total: number; target?: Reference; children: ComponentChildren },
): VNode {
  const pane = useRef<HTMLDivElement>(null), origin = useRef<Element | null>(null), { jump } = useView();
  const { from, messages, marked, error, onScroll } = useMessageWindow(pane, total, target);
  const toLine = (line: number): void => jump({ line, messageIndex: 0 });
  useLayoutEffect(() => {
    if (!pane.current?.contains(document.activeElement)) origin.current = document.activeElement;
  }, [target]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" && origin.current instanceof HTMLElement) origin.current.focus();
    else if (event.key === "Home" || event.key === "End") toLine(event.key === "Home" ? 1 : LAST_LINE);
    else return;
    event.preventDefault();
  }

  return (
    <section class="transcript" aria-label="Transcript">
      <header>
        <h2 class="clip">Transcript</h2>
        <span class="quiet clip">{amount(total, "message")}</span>
        <form
          class="push"
          onSubmit={(event) => (event.preventDefault(), toLine(Number(new FormData(event.currentTarget).get("line"))))}
        >
          <input
            type="number"
            name="line"
            min={1}
            max={LAST_LINE}
            required
            aria-label="Go to line"
            placeholder="Line"
          />
        </form>
        <button type="button" onClick={() => toLine(1)}>Start</button>
        <button type="button" onClick={() => toLine(LAST_LINE)}>End</button>
        {children}
      </header>
      <Notice tone="bad">{error}</Notice>
      <div class="messages" role="feed" aria-label="Messages" tabIndex={0} ref={pane} {...{ onScroll, onKeyDown }}>
        {messages.map((message, index) => (
          <Row key={from + index} position={from + index} isMarked={from + index === marked} {...{ message, total }} />
        ))}
      </div>
    </section>
  );
}

function Row(
  { message, position, total, isMarked }: { message: Message; position: number; total: number; isMarked: boolean },
): VNode {
  const { kind, line, time, tool, state, exitCode, markers, call } = message,
    [length, setLength] = useState(0),
    view = useView();
  const { value: longer } = useAnswer<Message>(length ? view.at("message", { position, length }) : undefined);
  const { body } = longer ?? message, rest = body.length - body.text.length;
  // Only then may it look like the answer to the message above.
  const followsCall = call?.messageIndex === message.messageIndex - 1;
  return (
    <article
      class={`message ${kind} ${followsCall ? "follows-call" : ""} ${state ? STATE_TONES[state] : ""}`}
      data-position={position}
      tabIndex={-1}
      aria-label={`${KINDS[kind]}, line ${line}`}
      aria-current={isMarked}
      aria-posinset={position + 1}
      aria-setsize={total}
    >
      <header class="row">
        <b>{kind === "call" && tool || KINDS[kind]}</b>
        {state && <State {...{ state, exitCode }} />}
        {state !== "success" && <span class="quiet">{markers?.join(", ")}</span>}
        {state && !followsCall &&
          (call ? <Jump to={call} name="of call" /> : <span class="quiet">of no known call</span>)}
        <span class="quiet push">
          {time !== undefined && Math.abs(time) < 8.64e15 && `${CLOCK.format(time)} · `}line {line}
        </span>
      </header>
      {kind === "call" || kind === "result" ? <pre>{body.text}</pre> : <p class="prose">{body.text}</p>}
      {rest > 0 && (
        <button type="button" class="link" onClick={() => setLength(length + MORE_CHARACTERS)}>
          Show more ({number(rest)} characters left)
        </button>
      )}
    </article>
  );
}
