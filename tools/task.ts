// What the tasks share.
import { parseArgs, type ParseArgsConfig } from "node:util";
import { checkoutRoot, NativePartsError } from "../ffi/build.ts";
import { resolve } from "../engine/support/paths.ts";
import { lstatIfPresent } from "../engine/support/places.ts";

export const ROOT = checkoutRoot();

/** A failure that the user can act on. The message names the cause and the next step. */
export class TaskError extends Error {}

/** Runs this same Deno in the checkout, on this terminal, and returns its exit status. */
export async function deno(args: string[], env: Record<string, string> = {}): Promise<number> {
  return (await new Deno.Command(Deno.execPath(), { args, cwd: ROOT, env }).spawn().status).code;
}

/** Runs a program, and returns its stdout. Throws with its stderr where it fails. */
export async function capture([program, ...args]: string[], options: Deno.CommandOptions = {}): Promise<string> {
  let output: Deno.CommandOutput;
  try {
    output = await new Deno.Command(program, { args, ...options, env: { NO_COLOR: "1", ...options.env } }).output();
  } catch (error) {
    throw error instanceof Deno.errors.NotFound ? new TaskError(`"${program}" is needed, and is not installed`) : error;
  }
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  if (output.success) return text(output.stdout);
  throw new TaskError(`"${program}" failed:\n${text(output.stderr).split("\nStack backtrace:")[0].trim()}`);
}

/** `deno task` runs in the checkout, but a path that the user typed starts where they are. */
export function userPath(path: string): string {
  return resolve(Deno.env.get("INIT_CWD") ?? ".", path);
}

export async function inTemporaryDirectory<T>(use: (directory: string) => Promise<T>): Promise<T> {
  const directory = Deno.makeTempDirSync({ prefix: "sideeye-build-" });
  try {
    return await use(directory);
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

/** A running program keeps its old file, and nobody sees half of the new one. */
export function placeExecutable(path: string, bytes: Uint8Array): void {
  Deno.mkdirSync(resolve(path, ".."), { recursive: true });
  if (lstatIfPresent(path)?.isDirectory) throw new TaskError(`${path} is a directory: name the file to write`);
  try {
    Deno.writeFileSync(`${path}.new`, bytes, { mode: 0o755 });
    Deno.renameSync(`${path}.new`, path);
  } finally {
    if (lstatIfPresent(`${path}.new`)) Deno.removeSync(`${path}.new`);
  }
}

/** Parses the task's flags and runs it. A failure is one message and status 1. */
export async function runTask<T extends ParseArgsConfig>(
  usage: string,
  config: T,
  task: (parsed: ReturnType<typeof parseArgs<T>>) => Promise<void>,
): Promise<void> {
  try {
    await task(parseArgs<T>({ ...config, args: Deno.args }));
  } catch (error) {
    const code = String((error as { code?: unknown }).code), isUsage = code.startsWith("ERR_PARSE_ARGS");
    if (!(error instanceof TaskError || error instanceof NativePartsError || isUsage || /^E[A-Z]+$/.test(code))) {
      throw error;
    }
    console.error((error as Error).message + (isUsage ? `\nUsage: deno task ${usage}` : ""));
    Deno.exitCode = 1;
  }
}

/** Where a downloaded tool is kept between runs. */
export function toolCache(name: string): string {
  return `${Deno.env.get("XDG_CACHE_HOME") || `${Deno.env.get("HOME")}/.cache`}/sideeye-tools/${name}`;
}
