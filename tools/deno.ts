export const ROOT = decodeURIComponent(new URL("..", import.meta.url).pathname).replace(/\/$/, "");

/** Runs this same Deno in the checkout, on this terminal, and returns its exit status. */
export async function deno(args: string[], env: Record<string, string> = {}): Promise<number> {
  return (await new Deno.Command(Deno.execPath(), { args, cwd: ROOT, env }).spawn().status).code;
}
