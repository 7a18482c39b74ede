// Compiles the native parts from a checkout.

/** The native parts cannot be had on this machine. The message names the cause and the next step. */
export class NativePartsError extends Error {
  override name = "NativePartsError";
}

export type PartName = "helper" | "keeper" | "shim" | "keyring" | "keyringSource";
type Compiled = Exclude<PartName, "keyringSource">;

/** What each part is called on disk. */
export const PART_FILES: Record<PartName, string> = {
  helper: "libsideeye-helper.so",
  keeper: "sideeye-keeper",
  shim: "libsideeye-shim.so",
  keyring: "keyring",
  keyringSource: "keyring.c",
};

export interface Build {
  /** Default: this machine's. */
  os?: string;
  /** The compiler and its first arguments. Default: `$CC`, or else the first of cc, gcc and clang that exists. */
  compiler?: string[];
  flags?: string[];
}

const SOURCE_FOLDERS = ["ffi", "shim", "demo"];
const COMMON_FLAGS = ["-Wall", "-Wextra", "-fvisibility=hidden"];

function recipesFor(os: string): Record<Compiled, { sources: RegExp; flags: string[] }> {
  const isLinux = os === "linux", library = ["-O2", "-g0", "-shared", "-fPIC", "-pthread"];
  return {
    // nodelete: a signal handler in it stays installed after the library is closed.
    helper: { sources: /^ffi\/(?!keeper).*\.c$/, flags: [...library, ...isLinux ? ["-Wl,-z,nodelete"] : []] },
    keeper: { sources: /^ffi\/keeper.*\.c$/, flags: ["-O2", "-g0"] },
    shim: { sources: /^shim\/.*\.c$/, flags: [...library, ...isLinux ? ["-ldl"] : []] },
    keyring: { sources: /^demo\/.*\.c$/, flags: ["-O0", "-g", "-fdebug-prefix-map=demo=."] },
  };
}

export function checkoutRoot(): string {
  return decodeURIComponent(new URL("..", import.meta.url).pathname).replace(/\/$/, "");
}

/** Every C file and header, relative to the checkout. */
export function sourceFiles(): string[] {
  return SOURCE_FOLDERS.flatMap((folder) =>
    Array.from(Deno.readDirSync(`${checkoutRoot()}/${folder}`), (entry) => `${folder}/${entry.name}`)
  ).filter((path) => /\.[ch]$/.test(path)).sort();
}

export async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A hash of everything that decides what the compiler makes. */
export function sourceHash(): Promise<string> {
  const sources = sourceFiles().map((path) => [path, Deno.readTextFileSync(`${checkoutRoot()}/${path}`)]);
  const flags = [COMMON_FLAGS, Object.values(recipesFor(Deno.build.os)).map((recipe) => recipe.flags)];
  return sha256(new TextEncoder().encode(JSON.stringify([Deno.build.target, flags, sources])));
}

/** A file named `*_linux.c` or `*_darwin.c` is for that system alone. */
export async function buildParts(
  directory: string,
  { os = Deno.build.os, compiler, flags = [] }: Build = {},
): Promise<void> {
  const files = sourceFiles().filter((path) => (/_(linux|darwin)\.c$/.exec(path)?.[1] ?? os) === os);
  const builds = await Promise.allSettled(
    Object.entries(recipesFor(os)).map(([part, recipe]) =>
      compile(compiler, [
        ...COMMON_FLAGS,
        `-ffile-prefix-map=${checkoutRoot()}=.`,
        ...files.filter((path) => recipe.sources.test(path)),
        ...recipe.flags,
        ...flags,
        "-o",
        `${directory}/${PART_FILES[part as Compiled]}`,
      ])
    ),
  );
  for (const build of builds) if (build.status === "rejected") throw build.reason;
  Deno.copyFileSync(`${checkoutRoot()}/demo/keyring.c`, `${directory}/${PART_FILES.keyringSource}`);
}

async function compile(given: string[] | undefined, args: string[]): Promise<void> {
  const chosen = given ?? Deno.env.get("CC")?.match(/\S+/g);
  for (const [program, ...leading] of chosen ? [chosen] : [["cc"], ["gcc"], ["clang"]]) {
    let output: Deno.CommandOutput;
    try {
      output = await new Deno.Command(program, { args: [...leading, ...args], cwd: checkoutRoot() }).output();
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) continue;
      throw error;
    }
    if (output.success) return;
    const complaint = new TextDecoder().decode(output.stderr).trim().split("\n").slice(0, 12).join("\n  | ");
    throw new NativePartsError(
      `"${program}" could not build Sideeye's native parts: install the C library's headers, or set CC to another ` +
        `compiler\n  | ${complaint}`,
    );
  }
  throw new NativePartsError(
    `Sideeye builds its native parts on first use and found no C compiler${chosen ? ` at "${chosen[0]}"` : ""}: ` +
      "install gcc or clang, or set CC to one",
  );
}
