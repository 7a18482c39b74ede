import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { MAX_NOTE_LENGTH, type Note, NOTE_STATUSES } from "../../../../engine/session/notes.ts";
import { messageOf } from "../../client/api.ts";
import { Badge, Notice } from "../../client/components.tsx";
import { moment } from "../../../support/words.ts";
import { type Notebook, statusOf, writeStored } from "./notebook.ts";

export const STATUS_NAMES = {
  unreviewed: "Unreviewed",
  "follow-up": "Follow up",
  expected: "Expected",
  "verified-elsewhere": "Verified elsewhere",
};

type Draft = Pick<Note, "status" | "note">;

/** By key, and outside any component, so that a draft outlives a filter or a look at another session. */
const drafts = new Map<string, Draft>();

export function NoteEditor({ notebook, storageKey }: { notebook: Notebook; storageKey: string }): VNode {
  const [draft, showDraft] = useState(drafts.get(storageKey)), [error, setError] = useState<string>();
  const stored = notebook.stored.get(storageKey), note = stored?.note;
  const root = useRef<HTMLDivElement>(null), wasEditing = useRef(!!draft);
  useLayoutEffect(() => {
    // The control that had the focus has just gone.
    if (wasEditing.current !== !!draft) root.current?.querySelector<HTMLElement>("textarea, button")?.focus();
    wasEditing.current = !!draft;
  }, [!draft]);

  function setDraft(next: Draft | undefined): void {
    if (next) drafts.set(storageKey, next);
    else drafts.delete(storageKey);
    showDraft(next);
  }

  /** Undefined removes the note. A draft that could not be stored stays. */
  async function store(next: Draft | undefined): Promise<void> {
    try {
      const fingerprint = (await notebook.fingerprints([storageKey])).get(storageKey);
      if (!fingerprint) throw new Error("The event has changed. Look at it again");
      writeStored(storageKey, next && { version: 1, fingerprint, ...next, reviewedAt: new Date().toISOString() });
      setDraft(undefined);
      setError(undefined);
      notebook.reload();
    } catch (error) {
      setError(messageOf(error));
    }
  }

  return (
    <div class="stack note-editor" ref={root}>
      {stored && !stored.isFresh && (
        <Notice tone="warn">
          {note
            ? `Stale: the evidence changed after this note (${STATUS_NAMES[note.status]}) was written.`
            : "What is stored for this event is not a valid note."}
        </Notice>
      )}
      {note && !draft && <p class="prose">{note.note}</p>}
      {draft ? <DraftForm draft={draft} setDraft={setDraft} save={() => store(draft)} /> : (
        <div class="row">
          <Badge>{STATUS_NAMES[statusOf(notebook, storageKey)]}</Badge>
          {note && <span class="quiet">{moment(note.reviewedAt)}</span>}
          <button
            type="button"
            class="push"
            onClick={() => setDraft({ status: note?.status ?? "follow-up", note: note?.note ?? "" })}
          >
            {note ? "Edit note" : "Add note"}
          </button>
          {stored && <button type="button" onClick={() => store(undefined)}>Remove</button>}
        </div>
      )}
      <Notice tone="bad">{error}</Notice>
    </div>
  );
}

function DraftForm(
  { draft, setDraft, save }: { draft: Draft; setDraft(draft: Draft | undefined): void; save(): void },
): VNode {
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
        <button type="submit" class="primary" disabled={!isValid}>Save note</button>
        <button type="button" onClick={() => setDraft(undefined)}>Cancel</button>
        <span class="push">
          <Badge tone={length > MAX_NOTE_LENGTH ? "bad" : "plain"}>{length} of {MAX_NOTE_LENGTH}</Badge>
        </span>
      </div>
    </form>
  );
}
