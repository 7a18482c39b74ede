import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Draft, MAX_NOTE_LENGTH, type Note, NOTE_STATUSES } from "../../../../engine/session/notes.ts";
import { messageOf } from "../../client/api.ts";
import { Badge, Notice } from "../../client/components.tsx";
import { moment } from "../../../support/words.ts";
import type { Drafts } from "./drafts.ts";
import { type Notebook, statusOf } from "./notebook.ts";
import { replaceStored } from "./storage.ts";
import type { Undos } from "./undo.ts";
import { useView } from "./view.ts";

export const STATUS_NAMES = {
  unreviewed: "Unreviewed",
  "follow-up": "Follow up",
  expected: "Expected",
  "verified-elsewhere": "Verified elsewhere",
};

interface Props {
  notebook: Notebook;
  drafts: Drafts;
  undos: Undos;
  storageKey: string;
}

export function NoteEditor({ notebook, drafts, undos, storageKey }: Props): VNode {
  const [error, setError] = useState<string>(), { log } = useView();
  const stored = notebook.stored.get(storageKey), note = stored?.note, shown = stored?.text ?? null;
  const draft = drafts.all.get(storageKey), undo = undos.get(storageKey);
  const isOvertaken = !!draft && !!stored && draft.base !== shown;
  const root = useRef<HTMLDivElement>(null), hasActed = useRef(false), isBusy = useRef(false);
  const latest = useRef(draft);
  latest.current = draft;
  useLayoutEffect(() => {
    // The control that had the focus has just gone. What another tab does must not move the focus.
    if (hasActed.current) root.current?.querySelector<HTMLElement>(draft ? "textarea" : "button")?.focus();
    hasActed.current = false;
  }, [!draft, undo]);

  const setDraft = (next: Draft | undefined): void => drafts.set(storageKey, next);

  async function attempt(step: () => void | Promise<void>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = hasActed.current = true;
    try {
      setError(undefined);
      await step();
    } catch (error) {
      hasActed.current = false;
      setError(messageOf(error));
    }
    isBusy.current = false;
  }

  function replace(expected: string | null, text: string | null): void {
    try {
      replaceStored(storageKey, expected, text);
    } finally {
      notebook.reload();
    }
  }

  function edit(): void {
    setDraft({ version: 1, status: note?.status ?? "follow-up", note: note?.note ?? "", base: shown, log });
  }

  /** A draft that could not be saved stays. */
  async function save(draft: Draft): Promise<void> {
    const fingerprint = (await notebook.fingerprints([storageKey])).get(storageKey);
    if (!fingerprint) throw new Error("The event has changed. Look at it again");
    const { status, note } = draft, reviewedAt = new Date().toISOString();
    const text = JSON.stringify({ version: 1, fingerprint, status, note, reviewedAt } satisfies Note);
    replace(shown, text);
    // What was typed while the server answered is still a draft.
    setDraft(latest.current && latest.current.note !== note ? { ...latest.current, base: text } : undefined);
    undos.set(
      storageKey,
      isOvertaken ? { done: "The other note was replaced.", revert: () => replace(text, shown) } : undefined,
    );
  }

  function cancel(draft: Draft): void {
    setDraft(undefined);
    if (draft.note === (note?.note ?? "")) return;
    undos.set(storageKey, { done: "The draft was discarded.", revert: () => setDraft(draft) });
  }

  function remove(): void {
    replace(shown, null);
    undos.set(storageKey, { done: "The note was removed.", revert: () => replace(null, shown) });
  }

  function revert(): void {
    undo?.revert();
    undos.set(storageKey, undefined);
  }

  return (
    <div class="stack note-editor" ref={root}>
      {undo && !draft && (
        <Notice>
          {undo.done} <button type="button" class="link" onClick={() => attempt(revert)}>Undo</button>
        </Notice>
      )}
      {stored && !stored.isFresh && (
        <Notice tone="warn">
          {note
            ? `Stale: the evidence changed after this note (${STATUS_NAMES[note.status]}) was written.`
            : "What is stored for this event is not a valid note."}
        </Notice>
      )}
      {isOvertaken && <Notice tone="warn">This note was saved after you began your draft:</Notice>}
      {note && (!draft || isOvertaken) && <p class="prose">{note.note}</p>}
      {draft
        ? (
          <DraftForm
            {...{ draft, setDraft }}
            saveLabel={isOvertaken ? "Replace that note" : "Save note"}
            save={() => attempt(() => save(draft))}
            cancel={() => attempt(() => cancel(draft))}
          />
        )
        : (
          <div class="row">
            <Badge>{STATUS_NAMES[statusOf(notebook, storageKey)]}</Badge>
            {note && <span class="quiet">{moment(note.reviewedAt)}</span>}
            <span class="row push">
              <button type="button" onClick={() => attempt(edit)}>{note ? "Edit note" : "Add note"}</button>
              {stored && <button type="button" onClick={() => attempt(remove)}>Remove</button>}
            </span>
          </div>
        )}
      {!drafts.isStored(storageKey) && (
        <Notice tone="warn">The browser did not store this draft. It lasts only as long as this page.</Notice>
      )}
      <Notice tone="bad">{error}</Notice>
    </div>
  );
}

interface FormProps {
  draft: Draft;
  setDraft(draft: Draft): void;
  saveLabel: string;
  save(): void;
  cancel(): void;
}

function DraftForm({ draft, setDraft, saveLabel, save, cancel }: FormProps): VNode {
  const { length } = [...draft.note], isValid = draft.note.trim() !== "" && length <= MAX_NOTE_LENGTH;
  return (
    <form class="stack" onSubmit={(event) => (event.preventDefault(), isValid && save())}>
      <textarea
        aria-label="Note"
        placeholder="What should the next reader know?"
        rows={3}
        value={draft.note}
        onInput={({ currentTarget }) => setDraft({ ...draft, note: currentTarget.value })}
      />
      <fieldset class="row" aria-label="Status">
        {NOTE_STATUSES.map((status) => (
          <label key={status}>
            <input
              type="radio"
              name="status"
              checked={status === draft.status}
              onChange={() => setDraft({ ...draft, status })}
            />{" "}
            {STATUS_NAMES[status]}
          </label>
        ))}
      </fieldset>
      <div class="row">
        <button type="submit" class="primary" disabled={!isValid}>{saveLabel}</button>
        <button type="button" onClick={cancel}>Cancel</button>
        <span class="push">
          <Badge tone={length > MAX_NOTE_LENGTH ? "bad" : "plain"}>{length} of {MAX_NOTE_LENGTH}</Badge>
        </span>
      </div>
    </form>
  );
}
