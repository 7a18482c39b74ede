// Sideeye overwrites only what it wrote itself.
import { dirname, resolve } from "./paths.ts";
import { firstBytes, lstatIfPresent } from "./places.ts";
import { causeOf, Refusal } from "./refusal.ts";

export interface OutputKind {
  flag: string;
  what: string;
  /** Matches the start of an earlier file of this kind. */
  signature: RegExp;
  /** Whether missing directories above it are made. */
  makesParents?: boolean;
}

/** Returns the absolute path, or refuses one that holds anything else or cannot be written. */
export function claimOutputPath(given: string, { flag, what, signature, makesParents }: OutputKind): string {
  const path = resolve(given);
  const refuse = (fault: string, nextStep: string): never => {
    throw new Refusal("define_invalid", `${flag} "${path}" ${fault}`, nextStep);
  };
  try {
    const status = lstatIfPresent(path);
    if (status && (!status.isFile || (status.size > 0 && !signature.test(startOf(path))))) {
      refuse(`holds something other than an earlier ${what}`, "Name another file, or remove that one yourself.");
    }
    if (makesParents && !lstatIfPresent(dirname(path))) return path;
    Deno.removeSync(Deno.makeTempFileSync({ dir: dirname(path), prefix: ".sideeye-" }));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const cause = error instanceof Deno.errors.NotFound ? "its directory does not exist" : causeOf(error);
    refuse(`cannot be written: ${cause}`, "Name a file in a directory that you may write to.");
  }
  return path;
}

function startOf(path: string): string {
  return new TextDecoder().decode(firstBytes(path, 1024 * 1024));
}
