import { bundle } from "./packaging/bundle.ts";
import { targetNamed } from "./packaging/targets.ts";
import { ROOT, runTask, userPath } from "./task.ts";

await runTask(
  "bundle [--target TARGET] [FILE]",
  { options: { target: { type: "string" } }, allowPositionals: true },
  async ({ values, positionals }) => {
    const output = positionals.length ? userPath(positionals[0]) : `${ROOT}/dist/sideeye.js`;
    await bundle(output, { target: values.target === undefined ? undefined : targetNamed(values.target) });
    console.log(`Wrote ${output}`);
  },
);
