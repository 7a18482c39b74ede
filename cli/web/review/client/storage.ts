/// <reference lib="dom" />
// Only this file touches the browser's storage.
import { messageOf } from "../../client/api.ts";

export function readStored(key: string): string | null {
  return withStorage("read", () => localStorage.getItem(key));
}

/** Null removes it. */
export function writeStored(key: string, text: string | null): void {
  withStorage("written", () => text === null ? localStorage.removeItem(key) : localStorage.setItem(key, text));
}

/** Writes only over `expected`, so that no tab destroys what it has not shown. */
export function replaceStored(key: string, expected: string | null, text: string | null): void {
  const present = readStored(key);
  if (present === text) return;
  if (present !== expected) throw new Error("Another tab has changed this note, so nothing was written");
  writeStored(key, text);
}

export function storedKeys(prefix: string): string[] {
  return withStorage("read", () => Object.keys(localStorage).filter((key) => key.startsWith(prefix)));
}

/** Calls `listener` when another tab changes a key with that prefix. Returns the function that ends this. */
export function watchStored(prefix: string, listener: () => void): () => void {
  // A null key is a storage that was cleared.
  const filter = ({ key }: StorageEvent): void => void ((key ?? prefix).startsWith(prefix) && listener());
  globalThis.addEventListener("storage", filter);
  return () => globalThis.removeEventListener("storage", filter);
}

function withStorage<T>(done: string, use: () => T): T {
  try {
    return use();
  } catch (error) {
    throw new Error(`The browser's storage could not be ${done}: ${messageOf(error)}`);
  }
}
