/// <reference lib="dom" />
// Keeps only a window of the transcript in the page, and slides it as the reader nears either end.
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Reference } from "../../../../engine/session/model/entry.ts";
import { ask, messageOf } from "../../client/api.ts";
import type { Message } from "../protocol.ts";
import { useView } from "./view.ts";

const SIZE = 120, SLIDE = 40, MARGIN_PX = 800;

interface Loaded {
  from: number;
  messages: Message[];
  /** The position to show. Without it, what is on the screen stays there. */
  landing?: number;
}

export interface MessageWindow extends Loaded {
  marked?: number;
  error?: string;
  onScroll(): void;
}

/** The children of `pane` are the messages, each with its `data-position`. */
export function useMessageWindow(
  pane: RefObject<HTMLElement | null>,
  total: number,
  target: Reference | undefined,
): MessageWindow {
  const view = useView(), [loaded, setLoaded] = useState<Loaded>({ from: 0, messages: [] });
  const [marked, setMarked] = useState<number>(), [error, setError] = useState<string>();
  const work = useRef({ latest: 0, isBusy: false, jump: undefined as Reference | undefined }).current;
  const anchor = useRef<{ row: HTMLElement; top: number }>(undefined);
  const rows = (): HTMLElement[] => [...pane.current!.querySelectorAll<HTMLElement>("[data-position]")];

  /** A later load overtakes an earlier one, and takes over its jump. */
  async function load(start: number): Promise<void> {
    const turn = ++work.latest;
    work.isBusy = true;
    try {
      const { jump } = work;
      const landing = jump &&
        await ask<number>(view.at("position", { line: jump.line, messageIndex: jump.messageIndex }));
      const from = Math.max(0, Math.min(landing === undefined ? start : landing - SIZE / 2, total - SIZE));
      const messages = await ask<Message[]>(view.at("messages", { from, to: from + SIZE }));
      if (turn !== work.latest || !pane.current) return;
      const { scrollTop } = pane.current;
      const row = rows().find((row) =>
        Number(row.dataset.position) >= from && row.offsetTop + row.offsetHeight > scrollTop
      );
      anchor.current = row && { row, top: row.offsetTop - scrollTop };
      work.jump = undefined;
      if (landing !== undefined) setMarked(landing);
      setLoaded({ from, messages, landing });
      setError(undefined);
    } catch (error) {
      if (turn !== work.latest) return;
      work.isBusy = false;
      setError(messageOf(error));
    }
  }

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = pane.current!, { from, messages } = loaded;
    if (work.isBusy || !clientHeight) return;
    if (from > 0 && scrollTop < MARGIN_PX) load(from - SLIDE);
    else if (from + messages.length < total && scrollHeight - scrollTop - clientHeight < MARGIN_PX) load(from + SLIDE);
  }

  useEffect(() => {
    work.jump = target;
  }, [target]);
  useEffect(() => void load(loaded.from), [view, target]);

  useLayoutEffect(() => {
    const element = pane.current!, { row, top = 0 } = anchor.current ?? {};
    const landed = rows().find((row) => Number(row.dataset.position) === loaded.landing);
    if (landed) {
      // scrollIntoView would move the panes around this one too.
      element.scrollTop = landed.offsetTop - element.clientHeight / 4;
      landed.focus({ preventScroll: true });
    } else if (row?.isConnected) element.scrollTop = row.offsetTop - top;
    work.isBusy = false;
    if (loaded.messages.length) onScroll();
  }, [loaded]);

  return { ...loaded, marked, error, onScroll };
}
