/// <reference lib="dom" />
// Export and import, each with a preview.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import {
  exportNotes,
  IMPORT_OUTCOMES,
  type ImportOutcome,
  importOutcome,
  type KeyedNote,
  type LogIdentity,
  MAX_IMPORT_BYTES,
  MAX_IMPORT_RECORDS,
  parseExport,
} from "../../../../engine/session/notes.ts";
import { messageOf } from "../../client/api.ts";
import { Badge, Dialog, Fact, Notice } from "../../client/components.tsx";
import { amount } from "../../../support/words.ts";
import type { Notebook } from "./notebook.ts";
import { readStored, writeStored } from "./storage.ts";
import { useView } from "./view.ts";

const MEANINGS: Record<ImportOutcome, string> = {
  import: "to be added",
  unmatched: "about no event of this log",
  stale: "written on other evidence",
  duplicate: "already here",
  conflict: "about an event that has another note, which stays",
};

type Planned = KeyedNote & { outcome: ImportOutcome };

interface Preview {
  notebook: Notebook;
  source: LogIdentity | null;
  plan: Planned[];
}

export function NoteTransfer({ notebook }: { notebook: Notebook }): VNode {
  const [exportedAt, setExportedAt] = useState<Date>(), [preview, setPreview] = useState<Preview>();
  const [said, say] = useState<{ text: string; isBad: boolean }>();
  const picker = useRef<HTMLInputElement>(null), { revision } = useView();
  const fail = (error: unknown): void => say({ text: `Nothing was imported. ${messageOf(error)}`, isBad: true });

  async function choose(input: HTMLInputElement): Promise<void> {
    // One byte too many is enough to refuse it.
    const file = input.files?.[0]?.slice(0, MAX_IMPORT_BYTES + 4);
    input.value = "";
    say(undefined);
    if (!file) return;
    const { log: source, records } = parseExport(await file.text());
    const fingerprints = await notebook.fingerprints(records.map(({ storageKey }) => storageKey));
    const plan = records.map(({ storageKey, record }) => (
      { storageKey, record, outcome: importOutcome(record, fingerprints.get(storageKey), readStored(storageKey)) }
    ));
    setPreview({ notebook, source, plan });
  }

  function confirm({ plan }: Preview): void {
    const counts = { imported: 0, skipped: 0, failed: 0 };
    let cause = "";
    for (const { storageKey, record, outcome } of plan) {
      try {
        // The events are as previewed, or the preview would be void. But another tab may have written just now.
        const isFree = outcome === "import" && readStored(storageKey) === null;
        if (isFree) writeStored(storageKey, JSON.stringify(record));
        counts[isFree ? "imported" : "skipped"]++;
      } catch (error) {
        counts.failed++;
        cause = messageOf(error);
      }
    }
    say({
      text: `${counts.imported} imported, ${counts.skipped} skipped, ${counts.failed} failed. ${cause}`,
      isBad: !!cause,
    });
    setPreview(undefined);
    notebook.reload();
  }

  return (
    <>
      <div class="row">
        <button type="button" onClick={() => setExportedAt(new Date())}>Export…</button>
        <button type="button" onClick={() => picker.current?.click()}>Import…</button>
        <input
          ref={picker}
          type="file"
          accept=".json"
          hidden
          onChange={({ currentTarget }) => choose(currentTarget).catch(fail)}
        />
      </div>
      <Notice tone={said?.isBad ? "bad" : "plain"}>{said?.text}</Notice>
      {exportedAt && (
        <Dialog title="Export notes" onClose={() => setExportedAt(undefined)}>
          <Export notebook={notebook} at={exportedAt} />
        </Dialog>
      )}
      {preview && (
        <Dialog title="Import notes" onClose={() => setPreview(undefined)}>
          {preview.notebook === notebook && notebook.revision === revision
            ? <ImportPlan {...preview} confirm={() => confirm(preview)} />
            : (
              <Notice tone="warn">
                The events or the notes changed, so this preview is void. Choose the file again.
              </Notice>
            )}
        </Dialog>
      )}
    </>
  );
}

function Export({ notebook, at }: { notebook: Notebook; at: Date }): VNode {
  const { log, stored } = notebook;
  const records = [...stored].flatMap(([storageKey, { note, isFresh }]) =>
    note && isFresh ? { storageKey, record: note } : []
  );
  const text = exportNotes({ log, records }, at), file = new Blob([text], { type: "application/json" });
  function download(): void {
    const href = URL.createObjectURL(file), name = `sideeye-notes-${log.name.replace(/\.jsonl$/, "")}.json`;
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <>
      <p>
        {amount(records.length, "note")} on <b>{log.name}</b>, with those on any inline child.
        {stored.size > records.length &&
          ` ${amount(stored.size - records.length, "stale note is", "stale notes are")} left out.`}
      </p>
      <Notice tone="warn">Notes may hold secrets. Read the file before you share it.</Notice>
      {(records.length > MAX_IMPORT_RECORDS || file.size > MAX_IMPORT_BYTES) && (
        <Notice tone="warn">This is more than one import takes: 500 notes, and 1 MiB.</Notice>
      )}
      <pre class="block" tabIndex={0}>{text}</pre>
      <p>
        <button type="button" class="primary" disabled={!records.length} onClick={download}>Download</button>
      </p>
    </>
  );
}

function ImportPlan({ notebook: { log }, source, plan, confirm }: Preview & { confirm(): void }): VNode {
  const countOf = (wanted: ImportOutcome): number => plan.filter(({ outcome }) => outcome === wanted).length;
  return (
    <>
      {source && (source.name !== log.name || source.session !== log.session) && (
        <Notice tone="warn">
          These notes were exported from <b>{source.name}</b>. The open log is <b>{log.name}</b>.
        </Notice>
      )}
      <p>Nothing is written yet, and no note is ever replaced.</p>
      <dl>
        {IMPORT_OUTCOMES.map((outcome) => (
          <Fact key={outcome} name={outcome}>
            <b>{countOf(outcome)}</b> {MEANINGS[outcome]}
          </Fact>
        ))}
      </dl>
      <ul class="stack block plan" tabIndex={0}>
        {plan.map(({ storageKey, record, outcome }) => (
          <li key={storageKey} class="prose">
            <Badge tone={outcome === "import" ? "busy" : "off"}>{outcome}</Badge> {record.note}
          </li>
        ))}
      </ul>
      <p>
        <button type="button" class="primary" disabled={!countOf("import")} onClick={confirm}>
          Import {amount(countOf("import"), "note")}
        </button>
      </p>
    </>
  );
}
