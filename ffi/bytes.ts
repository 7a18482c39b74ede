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
  const array = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) array[i] = bytes.charCodeAt(i);
  return array;
}

export function fromText(text: string): Bytes {
  return BEYOND_ASCII.test(text) ? fromArray(encoder.encode(text)) : text;
}

/** Decodes UTF-8. A byte that is part of no character becomes `\xNN`. */
export function toText(bytes: Bytes): string {
  return bytes.replace(
    /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
    decode,
  );
}

function decode(sequence: Bytes): string {
  try {
    return strictDecoder.decode(toArray(sequence));
  } catch {
    return Array.from(sequence, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`).join("");
  }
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
