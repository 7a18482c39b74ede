import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { More } from "../../client/components.tsx";
import { type DiffFile, diffFiles } from "./diff_lines.ts";

const LINES_AT_A_TIME = 1000;

export function Diff({ patch }: { patch: string }): VNode {
  return <>{diffFiles(patch).map((file, index) => <File key={index} {...file} />)}</>;
}

function File({ name, lines }: DiffFile): VNode {
  const [shown, setShown] = useState(LINES_AT_A_TIME);
  return (
    <div class="listing diff">
      <h3>
        <code>{name}</code>
      </h3>
      {lines.slice(0, shown).map(({ kind, text, number }, index) => (
        <div key={index} class={`line ${kind}`}>
          <span class="number">{number}</span>
          <code>{kind === "note" ? "" : text[0]}</code>
          <code>{kind === "note" ? text : text.slice(1)}</code>
        </div>
      ))}
      <More shown={shown} total={lines.length} noun="lines" onMore={() => setShown(shown + LINES_AT_A_TIME)} />
    </div>
  );
}
