/**
 * A file name, path or link target as the kernel holds it, one character per byte. Names need not be UTF-8, and a
 * string can be a map key.
 */
export type Bytes = string;

const encoder = new TextEncoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const BEYOND_ASCII = /[\u0080-\uffff]/;

export function fromArray(array: Uint8Array, start = 0, end = array.length): Bytes {
  const CHUNK = 8192;
  let bytes = "";
  for (let at = start; at < end; at += CHUNK) {
    bytes += Reflect.apply(String.fromCharCode, null, array.subarray(at, Math.min(end, at + CHUNK)));
  }
  return bytes;
}

export function toArray(bytes: Bytes): Uint8Array<ArrayBuffer> {
  // For a whole environment, the loop would be slow until V8 had optimised it.
  if (bytes.length > 256 && !BEYOND_ASCII.test(bytes)) return encoder.encode(bytes);
  const array = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) array[i] = bytes.charCodeAt(i);
  return array;
}

/** A lone surrogate from {@link toExactText} becomes its byte again. */
export function fromText(text: string): Bytes {
  if (!BEYOND_ASCII.test(text)) return text;
  return text.split(/([\udc80-\udcff])/u)
    .map((piece, index) =>
      index % 2 ? String.fromCharCode(piece.charCodeAt(0) & 0xff) : fromArray(encoder.encode(piece))
    )
    .join("");
}

/** Decodes UTF-8. A byte that is part of no character becomes `\xNN`. */
export function toText(bytes: Bytes): string {
  return decode(bytes, (byte) => `\\x${byte.toString(16)}`);
}

/** Decodes UTF-8 so that {@link fromText} gives the same bytes: a stray one becomes a lone surrogate. */
export function toExactText(bytes: Bytes): string {
  return decode(bytes, (byte) => String.fromCharCode(0xdc00 | byte));
}

function decode(bytes: Bytes, spellStray: (byte: number) => string): string {
  return bytes.replace(
    /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
    (sequence) => {
      try {
        return strictDecoder.decode(toArray(sequence));
      } catch {
        return Array.from(toArray(sequence), spellStray).join("");
      }
    },
  );
}

/** Returns a function that spells bytes as a C string, in a buffer that its next call reuses. */
export function cStringBuffer(): (bytes: Bytes) => Uint8Array<ArrayBuffer> {
  let buffer = new Uint8Array(4097);
  return (bytes) => {
    if (bytes.length >= buffer.length) buffer = new Uint8Array(bytes.length + 1);
    for (let i = 0; i < bytes.length; i++) buffer[i] = bytes.charCodeAt(i);
    buffer[bytes.length] = 0;
    return buffer;
  };
}

/** Calls a helper function that writes NUL-ended strings and returns the room that they need. */
export function readStrings(fill: (buffer: Uint8Array<ArrayBuffer>) => number): Bytes[] {
  for (let buffer = sharedStrings;;) {
    const needed = fill(buffer);
    if (needed <= buffer.length) return needed ? fromArray(buffer, 0, needed - 1).split("\0") : [];
    buffer = new Uint8Array(needed * 2);
  }
}

const sharedStrings = new Uint8Array(65536);
