/** Calls `make` at the first use, and keeps its value. For what takes time to build, such as a schema. */
export function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}
