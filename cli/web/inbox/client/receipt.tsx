// What a repair proved, and the calls before and after its patch.
import type { VNode } from "preact";
import type { TimelineCall } from "../../../../engine/journal/timeline_schema.ts";
import type { Receipt } from "../../../../engine/shadow/store/receipt.ts";
import { Badge, Fact, Notice, Section } from "../../client/components.tsx";
import { failingIndex, failingPhrase, receiptFacts } from "../../../output/shadow/card_words.ts";

const CHECK_TONES = { "passed": "good", "failed": "bad", "not run": "off" } as const;

/** `holds` is whether its proof is still the card's. */
export function ReceiptView({ receipt, holds }: { receipt: Receipt; holds: boolean }): VNode {
  const { outcome, reason, checks } = receipt;
  return (
    <Section title="Receipt">
      <Notice tone={holds ? "good" : outcome === "verified" ? "plain" : "bad"}>
        <b>{outcome}</b>: {reason}
      </Notice>
      <ul class="checks">
        {checks.map(({ name, result, detail }) => (
          <li key={name}>
            <Badge tone={CHECK_TONES[result]}>{result}</Badge>
            <span>{name}</span>
            <span class="quiet prose">{detail}</span>
          </li>
        ))}
      </ul>
      <dl>
        {receiptFacts(receipt).map(([name, lines]) => (
          <Fact key={name} name={name}>{lines.map((line, index) => <p key={index}>{line}</p>)}</Fact>
        ))}
      </dl>
    </Section>
  );
}

export function Timelines({ receipt }: { receipt: Receipt }): VNode | null {
  const { before, after } = receipt.timelines, index = failingIndex(receipt.timelines);
  if (!before.length && !after.length) return null;
  const marked = before.map(callLine);
  if (index !== undefined) marked.splice(index, 0, <p key="failing" class="failing">✕ {failingPhrase(receipt)}</p>);
  return (
    <Section title="Timelines">
      <div class="pair">
        <div class="listing before">
          <h3>Before the patch</h3>
          {marked}
        </div>
        <div class="listing after">
          <h3>After the patch</h3>
          {after.length ? after.map(callLine) : <p class="quiet">No call was recorded.</p>}
        </div>
      </div>
    </Section>
  );
}

function callLine({ number, op, path, to, effect }: TimelineCall): VNode {
  return (
    <div key={number} class="line">
      <span class="number">{number}</span>
      <code>{op}</code>
      <code>{path}{to !== undefined && ` → ${to}`}{effect && <span class="effect">{` (${effect})`}</span>}</code>
    </div>
  );
}
