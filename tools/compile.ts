import { compile, compileOffline, PACKAGING_CHECK, RuntimeDownloadError } from "./packaging/compile.ts";
import { targetNamed } from "./packaging/targets.ts";
import { ROOT, runTask, TaskError, userPath } from "./task.ts";

const options = { target: { type: "string" }, offline: { type: "boolean" }, output: { type: "string" } } as const;

await runTask("compile [--target TARGET] [--offline] [--output FILE]", { options }, async ({ values }) => {
  const output = values.output ? userPath(values.output) : `${ROOT}/dist/sideeye`, target = targetNamed(values.target);
  try {
    await (values.offline ? compileOffline : compile)(output, target);
  } catch (error) {
    if (!(error instanceof RuntimeDownloadError)) throw error;
    throw new TaskError(
      `${error.message}.\nWithout a network, "deno task compile --offline" checks the packaging with an older Deno, ` +
        'and "deno task install" installs a launcher.',
    );
  }
  console.log(`Wrote ${output} for ${target.name}${values.offline ? `: ${PACKAGING_CHECK}` : ""}`);
});
