/**
 * A map in which one key may come and go many times, as a temporary name does. V8's own keeps each deleted entry in its
 * bucket until the table grows, which makes that quadratic in a large directory.
 */
export class ChurnMap<Key, Value extends NonNullable<unknown>> extends Map<Key, Value> {
  #vacant = 0;

  constructor(entries: Iterable<readonly [Key, Value]> = []) {
    super();
    for (const [key, value] of entries) super.set(key, value);
  }

  override get size(): number {
    return super.size - this.#vacant;
  }

  override has(key: Key): boolean {
    return super.get(key) !== undefined;
  }

  override set(key: Key, value: Value): this {
    if (this.#vacant && super.has(key) && !this.has(key)) this.#vacant--;
    return super.set(key, value);
  }

  override delete(key: Key): boolean {
    if (!this.has(key)) return false;
    super.set(key, undefined as never);
    if (++this.#vacant <= this.size + 16) return true;
    for (const [other, value] of super.entries()) if (value === undefined) super.delete(other);
    this.#vacant = 0;
    return true;
  }

  override clear(): void {
    super.clear();
    this.#vacant = 0;
  }

  override *entries(): MapIterator<[Key, Value]> {
    for (const entry of super.entries()) if (entry[1] !== undefined) yield entry;
  }

  override *keys(): MapIterator<Key> {
    for (const key of super.keys()) if (!this.#vacant || this.has(key)) yield key;
  }

  override *values(): MapIterator<Value> {
    for (const value of super.values()) if (value !== undefined) yield value;
  }

  override forEach(visit: (value: Value, key: Key, map: Map<Key, Value>) => void): void {
    for (const [key, value] of this.entries()) visit(value, key, this);
  }

  override [Symbol.iterator](): MapIterator<[Key, Value]> {
    return this.entries();
  }
}
