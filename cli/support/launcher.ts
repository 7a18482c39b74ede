import { scriptOf } from "../../engine/support/launcher.ts";
import { baseName } from "../../engine/support/paths.ts";
import { lstatIfPresent } from "../../engine/support/places.ts";

/**
 * What the executable and the launcher script start Deno with. When V8 first shares work with another thread, it stops
 * for 3 ms to time the processor's clock. With these, a short command collects no garbage and optimises no code.
 */
export const V8_FLAGS = "--v8-flags=" + [
  "--min-semi-space-size=4",
  // Twice this, the default, only costs a long command memory.
  "--max-semi-space-size=8",
  "--baseline-batch-compilation-threshold=400000",
  // Much more would slow a run with thousands of calls.
  "--invocation-count-for-maglev=600",
  // By default a large heap may grow fourfold between two collections, which takes a run at the limits past 2 GB.
  "--heap-growing-percent=50",
].join();

/** The words that start this Sideeye again, from any directory. */
export function ownLauncher(): string[] {
  const executable = Deno.execPath(), name = baseName(executable);
  const program = firstOnPath(name) === executable ? name : executable;
  const script = scriptOf(new URL(Deno.mainModule));
  const isCompiled = Deno.build.standalone ?? !/^deno/.test(name);
  if (isCompiled) return [program];
  // Deno's code cache holds a script for one set of flags only.
  const flags = [...script.endsWith(".js") ? ["--no-config"] : [], ...installedRoot() === undefined ? [] : [V8_FLAGS]];
  return [program, "run", "-A", ...flags, script];
}

/** The same for a person to type. Where `deno task install` left a launcher script, that is shorter. */
export function printedLauncher(): string[] {
  const root = installedRoot(), script = `${root}/bin/sideeye`;
  if (root === undefined || !lstatIfPresent(script)) return ownLauncher();
  return [firstOnPath("sideeye") === script ? "sideeye" : script];
}

function installedRoot(): string | undefined {
  return /^(.*)\/lib\/sideeye\/deno$/.exec(Deno.execPath())?.[1];
}

function firstOnPath(name: string): string | undefined {
  // npx puts its own directory on PATH only for as long as the command runs.
  for (
    const directory of (Deno.env.get("PATH") ?? "").split(":").filter((path) =>
      path.startsWith("/") && !path.includes("/node_modules/")
    )
  ) {
    try {
      return Deno.realPathSync(`${directory}/${name}`);
    } catch {
      continue;
    }
  }
}

/** The launcher script keeps NODE_OPTIONS from Deno. The commands that Sideeye starts must have it. */
export function restoreNodeOptions(): void {
  const options = Deno.env.get("SIDEEYE_NODE_OPTIONS");
  Deno.env.delete("SIDEEYE_NODE_OPTIONS");
  if (options) Deno.env.set("NODE_OPTIONS", options);
}

/** What another Sideeye is started with, to the same end. */
export function ownEnvironmentWith(variables: Record<string, string>): Record<string, string> {
  const options = Deno.env.get("NODE_OPTIONS");
  return { ...variables, ...options && { NODE_OPTIONS: "", SIDEEYE_NODE_OPTIONS: options } };
}
