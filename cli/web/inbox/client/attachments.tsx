// What was captured with a card. The server sends only the image formats that can hold no script.
import type { VNode } from "preact";
import type { CardDetail } from "../../../../engine/shadow/inbox.ts";
import { address } from "../../client/api.ts";
import { Section } from "../../client/components.tsx";

export function Attachments({ card: { id, attachments } }: { card: CardDetail }): VNode | null {
  if (!attachments.length) return null;
  return (
    <Section title="Attachments" count={attachments.length}>
      {attachments.map(({ sha256, type, path }) => (
        <div key={sha256} class="stack">
          {type !== "text/plain" && (
            <img src={address("image", { id, sha256 })} alt="A captured screenshot" class="screenshot" />
          )}
          <pre class="block command">{path}</pre>
        </div>
      ))}
    </Section>
  );
}
