// Drafts whose event is gone: in a growing log, a failure can be recovered while its note is being written.
import type { VNode } from "preact";
import { Notice } from "../../client/components.tsx";
import type { Drafts } from "./drafts.ts";
import type { Notebook } from "./notebook.ts";
import { useView } from "./view.ts";

export function StrandedDrafts(
  { notebook: { keys, keysElsewhere }, drafts }: { notebook: Notebook; drafts: Drafts },
): VNode {
  const { log } = useView();
  const stranded = [...drafts.all].filter(([key, draft]) =>
    draft.log === log && draft.note.trim() && !keys.includes(key) && !keysElsewhere.includes(key)
  );
  return (
    <>
      {stranded.map(([key, { note }]) => (
        <div class="card" key={key}>
          <Notice tone="warn">This draft is about an event that is no longer pending.</Notice>
          <p class="prose">{note}</p>
          <p>
            <button type="button" onClick={() => drafts.set(key, undefined)}>Delete for good</button>
          </p>
        </div>
      ))}
    </>
  );
}
