// Asks addr2line for what the line table lacks: functions' names, and the calls that were inlined.

export interface SourcePlace {
  function?: string;
  file?: string;
  line?: number;
}

const PROGRAMS = ["addr2line", "llvm-addr2line"], PATIENCE_MILLISECONDS = 30_000;

/** For each address, the innermost inlined function first. Empty where no addr2line is installed, or it fails. */
export async function addr2line(path: string, addresses: number[]): Promise<Map<number, SourcePlace[]>> {
  const args = ["-a", "-i", "-f", "-C", "-e", path, ...addresses.map((address) => `0x${address.toString(16)}`)];
  for (const program of PROGRAMS) {
    const output = await outputOf(program, args);
    if (output !== undefined) return parse(output);
  }
  return new Map();
}

async function outputOf(program: string, args: string[]): Promise<string | undefined> {
  const patience = new AbortController(), timer = setTimeout(() => patience.abort(), PATIENCE_MILLISECONDS);
  try {
    // With a debuginfod server named, it would go to the network.
    const env = { DEBUGINFOD_URLS: "", LC_ALL: "C" }, { signal } = patience;
    const child = new Deno.Command(program, { args, env, signal, stdin: "null", stdout: "piped", stderr: "null" });
    const { success, stdout } = await child.spawn().output();
    return success ? new TextDecoder().decode(stdout) : undefined;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

function parse(output: string): Map<number, SourcePlace[]> {
  const found = new Map<number, SourcePlace[]>();
  for (const answer of output.split(/^(?=0x[\da-f]+$)/m)) {
    const [address, ...lines] = answer.trimEnd().split("\n"), places: SourcePlace[] = [];
    for (let at = 0; at + 1 < lines.length; at += 2) {
      const [, file, line] = /^(.*):(\d+|\?)(?: \(discriminator \d+\))?$/.exec(lines[at + 1]) ?? [];
      places.push({
        function: lines[at] === "??" ? undefined : lines[at].replace(/::h[\da-f]{16}$/, ""),
        file: file && file !== "??" ? file : undefined,
        line: Number(line) || undefined,
      });
    }
    if (hasBorrowedName(places)) places[0].function = undefined;
    found.set(Number(address), places);
  }
  return found;
}

/** GNU addr2line gives an inlined C++ function that has no linkage name the symbol of the function around it. */
function hasBorrowedName(places: SourcePlace[]): boolean {
  if (places.length < 2 || places[0].file?.endsWith(".rs")) return false;
  const wordsOf = (place?: SourcePlace): string[] => place?.function?.match(/\w+/g) ?? [];
  const inlined = wordsOf(places[0]);
  return wordsOf(places.at(-1)).every((word) => inlined.includes(word));
}
