// `deno task check`: format, lint and types for the TypeScript; format and warnings for the C.
import { buildParts, sourceFiles } from "../ffi/build.ts";
import { clangFormatPath } from "./packaging/toolchain.ts";
import { deno, ROOT } from "./task.ts";

function cFilesIn(folder: string): string[] {
  return Array.from(Deno.readDirSync(`${ROOT}/${folder}`)).flatMap(({ name, isDirectory }) =>
    isDirectory ? cFilesIn(`${folder}/${name}`) : /\.[ch]$/.test(name) ? [`${folder}/${name}`] : []
  );
}

async function clangFormat(): Promise<number> {
  const args = ["--dry-run", "--Werror", ...sourceFiles(), ...cFilesIn("tests"), ...cFilesIn("tools")];
  return (await new Deno.Command(await clangFormatPath(), { args, cwd: ROOT }).spawn().status).code;
}

async function compileStrictly(): Promise<number> {
  const directory = Deno.makeTempDirSync();
  try {
    await buildParts(directory, { flags: ["-Werror"] });
    return 0;
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

const CHECKS: Record<string, () => Promise<number>> = {
  "deno fmt": () => deno(["fmt", "--check", "--quiet"]),
  "deno lint": () => deno(["lint", "--quiet"]),
  "deno check": () => deno(["check", "--quiet", "--frozen", "mod.ts", "cli/", "engine/", "ffi/", "tools/"]),
  "clang-format": clangFormat,
  "cc -Wall -Wextra -Werror": compileStrictly,
};

for (const [name, check] of Object.entries(CHECKS)) {
  const status = await check().catch((error: Error) => (console.error(error.message), 1));
  console.log(`${status ? "FAILED" : "ok    "} ${name}`);
  Deno.exitCode ||= status;
}
