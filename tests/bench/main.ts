// `deno task bench [WORKLOAD...]`: prints a Markdown table. It measures, and never fails on a figure.
import { cpus, release } from "node:os";
import { installLauncher } from "../../tools/packaging/launcher.ts";
import { capture, inTemporaryDirectory, ROOT, runTask, TaskError } from "../../tools/task.ts";
import { Bench } from "./bench.ts";
import { WORKLOADS } from "./workloads.ts";

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

await runTask(
  "bench [WORKLOAD...]",
  { allowPositionals: true },
  ({ positionals }) =>
    inTemporaryDirectory(async (directory) => {
      const names = positionals.length ? positionals : Object.keys(WORKLOADS),
        unknown = names.find((name) => !WORKLOADS[name]);
      if (unknown) throw new TaskError(`There is no workload "${unknown}": use ${Object.keys(WORKLOADS).join(", ")}`);
      await installLauncher(directory);
      for (const program of ["workload", "stores"]) {
        const source = `${ROOT}/tests/bench/${program}.c`;
        await capture(["cc", "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", `${directory}/${program}`]);
      }
      const bench = new Bench(directory);
      // Unpacks the native parts, and fills Deno's code cache.
      await bench.freshState();
      await bench.explore("append 2", { points: 2 });

      console.log(`${cpus().length} cores of ${cpus()[0].model}, Linux ${release()}, Deno ${Deno.version.deno}\n`);
      printRow(["Workload", "Sideeye", "Compared with", "Ratio", "Target", "`--strategy rerun`"]);
      console.log("|---|---|---|---|---|---|");
      for (const name of names) for await (const row of WORKLOADS[name](bench)) printRow(row);
    }),
);
