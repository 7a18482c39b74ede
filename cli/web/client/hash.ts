/// <reference lib="dom" />
import { useLayoutEffect, useState } from "preact/hooks";

/** The end of the page's address, with its "#". */
export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = (): void => setHash(location.hash);
    globalThis.addEventListener("hashchange", update);
    return () => globalThis.removeEventListener("hashchange", update);
  }, []);
  return hash;
}
