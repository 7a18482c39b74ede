// What a page app gives the server.

export interface Asked {
  query: URLSearchParams;
  /** A POST's JSON, unchecked. */
  body: unknown;
}

/** By method and name, as in "GET logs", which is served at api/logs. What a route returns is sent as JSON, but for a Blob. */
export type Routes = Record<`${"GET" | "POST"} ${string}`, (asked: Asked) => unknown>;

/** Its message is shown on the page, as a Refusal's is. That of any other error is not. */
export class HttpError extends Error {
  override name = "HttpError";

  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export function wholeNumber(query: URLSearchParams, name: string): number {
  const text = query.get(name) ?? "";
  if (!/^\d{1,15}$/.test(text)) throw new HttpError(400, `"${name}" must be a whole number`);
  return Number(text);
}
