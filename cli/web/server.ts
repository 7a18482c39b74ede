// Serves one page app and its routes, on loopback and behind a token.
import { Refusal } from "../../engine/support/refusal.ts";
import { type Arguments, UsageError } from "../arguments/arguments.ts";
import { assetsOf } from "./assets.ts";
import { admit, HEADERS, newToken } from "./guard.ts";
import { type PageName, PAGES } from "./pages.ts";
import { HttpError, type Routes } from "./routes.ts";

const MAX_BODY_BYTES = 1 << 20;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" \
fill="#1b1f24"/><path d="M2 16Q16 0 30 16Q16 32 2 16" fill="#fff"/><circle cx="20" cy="15" r="4.5"/></svg>`;

export interface PageServer {
  /** With the token. */
  url: string;
  port: number;
  close(): Promise<void>;
}

export function portIn(args: Arguments): number | undefined {
  const port = args.number("port");
  if (port !== undefined && port > 65535) throw new UsageError(`There is no port ${port}`, "Give one up to 65535.");
  return port;
}

/** Listens on the first of `ports` that is free. 0 is any. */
export async function servePage(page: PageName, routes: Routes, ports: number[]): Promise<PageServer> {
  const { script, style } = await assetsOf(page), token = newToken(), stop = new AbortController();
  const files = new Map([
    ["/", ["text/html", shell(PAGES[page].title)]],
    ["/page.js", ["text/javascript", script]],
    ["/page.css", ["text/css", style]],
    ["/icon.svg", ["image/svg+xml", ICON]],
  ]);
  let port = 0;

  async function answer(request: Request): Promise<Response> {
    const { pathname, searchParams } = admit(request, port, token), { method } = request;
    const file = method === "GET" && files.get(pathname);
    if (file) return respond(200, file[0], file[1]);
    const route = (method === "GET" || method === "POST") && pathname.startsWith("/api/") &&
      routes[`${method} ${pathname.slice("/api/".length)}`];
    if (!route) throw new HttpError(404, "Not found");
    const value = await route({ query: searchParams, body: method === "POST" ? await bodyOf(request) : undefined });
    if (value instanceof Blob) return new Response(value, { headers: { ...HEADERS, "content-type": value.type } });
    return respond(200, "application/json", JSON.stringify(value ?? null));
  }

  for (const wanted of ports) {
    try {
      const listening = Promise.withResolvers<{ port: number }>();
      const server = Deno.serve(
        { hostname: "127.0.0.1", port: wanted, signal: stop.signal, onListen: listening.resolve },
        (request) => answer(request).catch(respondToError),
      );
      ({ port } = await listening.promise);
      return { url: `http://127.0.0.1:${port}/${token}/`, port, close: () => (stop.abort(), server.finished) };
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse || error instanceof Deno.errors.PermissionDenied)) throw error;
    }
  }
  throw new Refusal("environment", `Port ${ports[0]} is in use, or not allowed`, "Give another with --port.");
}

async function bodyOf(request: Request): Promise<unknown> {
  if (!(Number(request.headers.get("content-length") ?? NaN) <= MAX_BODY_BYTES)) {
    throw new HttpError(413, "The body must state its length, of at most 1 MiB");
  }
  return await request.json().catch(() => Promise.reject(new HttpError(400, "The body is not JSON")));
}

function respond(status: number, type: string, body: string): Response {
  return new Response(body, { status, headers: { ...HEADERS, "content-type": `${type}; charset=utf-8` } });
}

function respondToError(error: unknown): Response {
  if (error instanceof HttpError) return respond(error.status, "text/plain", error.message);
  if (error instanceof Refusal) return respond(500, "text/plain", `${error.message}. ${error.nextStep}`);
  console.error(error);
  return respond(500, "text/plain", "Sideeye failed: see its terminal");
}

function shell(title: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="page.css">
<script type="module" src="page.js"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
`;
}
