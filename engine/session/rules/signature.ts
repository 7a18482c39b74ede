// A call's tool and arguments as one 53-bit number, so that the arguments need not be kept. Key order does not count.
import { type Fields, fieldsOf } from "../adapters/fields.ts";

/** A native hash, for long texts. */
export type Hash = (text: string) => string;

const LONGEST_MIXED = 1024;
const Tag = { TEXT: 1, SCALAR: 2, ARRAY: 3, OBJECT: 4 };

export class Signer {
  readonly #hash: Hash;
  #low = 0;
  #high = 0;

  constructor(hash: Hash) {
    this.#hash = hash;
  }

  /** `request` is the signature without `i`, in which OMP's agent words its intent. */
  sign(tool: string, args: unknown): { signature: number; request: number } | undefined {
    if (args === undefined || args === null) return undefined;
    this.#low = this.#high = 0;
    try {
      this.#mixValue(tool);
      this.#mixValue(args, "i");
      const request = this.#value, intent = fieldsOf(args).i;
      if (intent !== undefined) this.#mixValue(intent);
      return { request, signature: this.#value };
    } catch (error) {
      // Nested too deeply to walk. With no signature, a failure stays pending.
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  get #value(): number {
    return (this.#high >>> 11) * 2 ** 32 + (this.#low >>> 0);
  }

  /** Each half feeds the other, so that they are one state of 64 bits. */
  #mix(word: number): void {
    const low = Math.imul(this.#low ^ word, 0x9e3779b1), high = Math.imul(this.#high ^ low >>> 15, 0x85ebca6b) + 1;
    this.#high = high | 0;
    this.#low = low ^ high >>> 13;
  }

  #mixText(tag: number, whole: string): void {
    const text = whole.length > LONGEST_MIXED ? this.#hash(whole) : whole;
    this.#mix(tag);
    for (let at = 0; at < text.length; at += 2) this.#mix(text.charCodeAt(at) << 16 | text.charCodeAt(at + 1));
    this.#mix(whole.length);
    this.#mix(tag);
  }

  #mixValue(value: unknown, without?: string): void {
    if (typeof value === "string") return this.#mixText(Tag.TEXT, value);
    if (typeof value !== "object" || value === null) return this.#mixText(Tag.SCALAR, String(value));
    if (Array.isArray(value)) {
      this.#mix(Tag.ARRAY);
      for (const item of value) this.#mixValue(item);
      return this.#mix(~value.length);
    }
    this.#mix(Tag.OBJECT);
    for (const key of Object.keys(value).sort()) {
      if (key === without) continue;
      this.#mixText(Tag.TEXT, key);
      this.#mixValue((value as Fields)[key]);
    }
    this.#mix(~Tag.OBJECT);
  }
}
