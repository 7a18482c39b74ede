// For work whose failure is an answer, and no error.

/** Undefined where `use` throws, whatever the cause. */
export function orUndefined<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** Undefined where the file is not there, as when another process has just removed it. */
export function orAbsent<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** Undefined where `text` is not JSON. */
export function parseJson(text: string): unknown {
  return orUndefined(() => JSON.parse(text));
}
