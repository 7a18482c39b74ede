import { scriptOf } from "../engine/launcher.ts";
import { baseName } from "../engine/paths.ts";

/** The words that start this Sideeye again, from any directory. */
export function ownLauncher(): string[] {
  const executable = Deno.execPath(), name = baseName(executable);
  const program = firstOnPath(name) === executable ? name : executable;
  const script = scriptOf(new URL(Deno.mainModule));
  const isCompiled = Deno.build.standalone ?? !/^deno/.test(name);
  return isCompiled ? [program] : [program, "run", "-A", ...script.endsWith(".js") ? ["--no-config"] : [], script];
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
