// A bundle carries its data gzipped and in base64, since every start reads the whole script.
import { fromArray, toArray } from "./bytes.ts";

export async function pack(data: string | Uint8Array<ArrayBuffer>): Promise<string> {
  return btoa(fromArray(await piped(data, new CompressionStream("gzip"))));
}

export function unpack(packed: string): Promise<Uint8Array<ArrayBuffer>> {
  return piped(toArray(atob(packed)), new DecompressionStream("gzip"));
}

export async function unpackText(packed: string): Promise<string> {
  return new TextDecoder().decode(await unpack(packed));
}

async function piped(data: BlobPart, through: CompressionStream): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await new Response(new Blob([data]).stream().pipeThrough(through)).arrayBuffer());
}
