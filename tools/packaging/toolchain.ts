// The programs that the tasks and their tests need besides Deno, at fixed versions from conda-forge.
import { lstatIfPresent } from "../../engine/support/places.ts";
import { capture, TaskError, toolCache } from "../task.ts";
import type { Target } from "./targets.ts";

interface Tool {
  name: string;
  version?: string;
  /** Names the program, for a machine that has it from elsewhere. */
  variable: string;
}

export const ZIG: Tool = { name: "zig", version: "0.15.2", variable: "SIDEEYE_ZIG" };
/** It compiles with itself as the runtime, and so downloads nothing. It is too old to ship. */
export const OFFLINE_DENO: Tool = { name: "deno", version: "1.41.0", variable: "SIDEEYE_OFFLINE_DENO" };
export const ACTIONLINT: Tool = { name: "actionlint", variable: "SIDEEYE_ACTIONLINT" };
export const PRE_COMMIT: Tool = { name: "pre-commit", variable: "SIDEEYE_PRE_COMMIT" };
/** Each version formats differently. This one is also `clang-format-14` in Debian 12 and Ubuntu 24.04. */
export const CLANG_FORMAT = { name: "clang-format", version: "14.0.6", variable: "SIDEEYE_CLANG_FORMAT" };

/** Returns the program's path, installing it in the user's cache on first use. */
export async function toolPath({ name, version, variable }: Tool): Promise<string> {
  const given = Deno.env.get(variable);
  if (given) return given;
  const prefix = toolCache(version ? `${name}-${version}` : name), done = `${prefix}/installed`;
  if (lstatIfPresent(done)) return `${prefix}/bin/${name}`;
  const wanted = version ? `${name}=${version}` : name;
  console.error(`Installing ${wanted} from conda-forge into ${prefix}`);
  try {
    await capture([
      "micromamba",
      "create",
      "--quiet",
      "--yes",
      "--prefix",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      wanted,
    ]);
  } catch (error) {
    if (!(error instanceof TaskError)) throw error;
    throw new TaskError(
      `Cannot install ${wanted}: ${error.message}\nInstall it yourself, and set ${variable} to its path.`,
    );
  }
  Deno.writeTextFileSync(done, "");
  return `${prefix}/bin/${name}`;
}

/** The system's own where it has the pinned version, and otherwise conda-forge's, which needs no root. */
export async function clangFormatPath(): Promise<string> {
  const { version, variable } = CLANG_FORMAT;
  const isPinned = async (program: string): Promise<boolean> =>
    (await capture([program, "--version"]).catch(() => "")).match(/version (\d+(\.\d+)*)/)?.[1] === version;
  for (const program of Deno.env.get(variable) ? [] : ["clang-format-14", "clang-format"]) {
    if (await isPinned(program)) return program;
  }
  const program = await toolPath(CLANG_FORMAT);
  if (await isPinned(program)) return program;
  throw new TaskError(`"${program}" is not clang-format ${version}: set ${variable} to one that is, or unset it`);
}

export async function crossCompiler(target: Target): Promise<string[]> {
  // Unoptimised, zig would link in its own sanitizer.
  return [await toolPath(ZIG), "cc", "-target", target.zig, "-fno-sanitize=undefined"];
}
