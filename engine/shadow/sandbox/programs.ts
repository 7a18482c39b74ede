// Finds the host's programs.
import { firstBytes, realExecutable } from "../../support/places.ts";

/** The real path. Relative entries of PATH are skipped, since they would let a checkout supply the program. */
export function findProgram(name: string): string | undefined {
  const directories = (Deno.env.get("PATH") ?? "").split(":").filter((path) => path.startsWith("/"));
  const candidates = name.includes("/") ? [name] : directories.map((directory) => `${directory}/${name}`);
  return candidates.map(realExecutable).find(Boolean);
}

export function isNativeProgram(path: string): boolean {
  return String.fromCharCode(...firstBytes(path, 4)) === "\x7fELF";
}
