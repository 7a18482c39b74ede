import { lstatIfPresent } from "../engine/support/places.ts";
import { compile, RuntimeDownloadError } from "./packaging/compile.ts";
import { installLauncher } from "./packaging/launcher.ts";
import { capture, runTask, TaskError, userPath } from "./task.ts";

await runTask("install [--root DIR]", { options: { root: { type: "string" } } }, async ({ values }) => {
  const home = Deno.env.get("HOME");
  if (!values.root && !home) throw new TaskError("HOME is not set: say where to install with --root DIR");
  const root = userPath(values.root ?? `${home}/.local`), program = `${root}/bin/sideeye`;
  try {
    await compile(program, undefined);
    if (lstatIfPresent(`${root}/lib/sideeye/sideeye.js`)) Deno.removeSync(`${root}/lib/sideeye`, { recursive: true });
    console.log(`Installed the compiled executable as ${program}`);
  } catch (error) {
    if (!(error instanceof RuntimeDownloadError)) throw error;
    await installLauncher(root);
    console.log(
      `${error.message}.\nInstalled a launcher as ${program}, with its own Deno and the bundle in ${root}/lib/sideeye`,
    );
  }
  console.log((await capture([program, "version"])).trim());
  if (!Deno.env.get("PATH")?.split(":").includes(`${root}/bin`)) {
    console.log(`Add ${root}/bin to PATH to run it by name.`);
  }
});
