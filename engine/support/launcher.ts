/** A module's address as `deno run` takes it. */
export function scriptOf(url: URL): string {
  return url.protocol === "file:" ? decodeURIComponent(url.pathname) : url.href;
}
