// The files that were captured with a card.
import type { Card } from "./cards.ts";
import type { Store } from "./store.ts";

/** Formats that hold pixels and no script. An SVG is text, and is kept as text. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

export type ImageType = keyof typeof SIGNATURES;

export interface Attachment {
  sha256: string;
  type: ImageType | "text/plain";
  bytes: number;
  path: string;
}

/** By its content. A name, or anything else that was stored, could claim a type that a browser would run. */
export function imageTypeOf(bytes: Uint8Array): ImageType | undefined {
  const start = Array.from(bytes.subarray(0, 12), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const type = (Object.keys(SIGNATURES) as ImageType[]).find((type) => SIGNATURES[type].test(start));
  // A text may start with "GIF89a", and must not escape redaction by that.
  return bytes.includes(0) ? type : undefined;
}

/** Oldest first, and without those that are gone or changed. */
export async function attachmentsOf(store: Store, { events }: Card): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const sha256 of new Set(events.flatMap(({ blobs }) => blobs?.attachment ?? []))) {
    const content = await store.blobBytes(sha256), path = store.blobPath(sha256);
    if (content) attachments.push({ sha256, type: imageTypeOf(content) ?? "text/plain", bytes: content.length, path });
  }
  return attachments;
}
