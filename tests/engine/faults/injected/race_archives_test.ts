import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../../support/scratch.ts";
import { assertFinds } from "./support.ts";

scratchTest("zstd --rm passes a race, although it leaves the size out once its input is gone", async (s) => {
  await s.sh("seq 5000 > state/f");
  assertVerdict(await s.explore({ operation: ["zstd", "-q", "--rm", "state/f"], faults: "race" }), "PASS");
}, { needs: ["zstd", "seq"] });

/** Alone it packs two lines as one stream. Where it sees a second instance, it runs `otherwise`. */
const packing = (tool: string, otherwise: string): string =>
  `cd state; pack() { ${tool} -c; }; [ -e a ] && exit; : > t$$
  if [ -e a ]; then { ${otherwise}; } > t$$; else seq 2 | pack > t$$; fi; mv t$$ a`;

for (const tool of ["gzip", "zstd", "xz", "bzip2", "lz4"]) {
  scratchTest(`after a race, a file of ${tool} counts by all that it unpacks to`, async (s) => {
    s.write({ "state/f": "old\n" });
    const explore = (otherwise: string) => s.explore({ operation: packing(tool, otherwise), faults: "race" });
    assertVerdict(await explore("echo 1 | pack; echo 2 | pack"), "PASS");
    for (const damaged of ["echo 1 | pack", "seq 2 | pack; echo left over", "seq 2 | pack | head -c -2"]) {
      assertFinds(await explore(damaged), "race", "lost_update", "a");
    }
  }, { needs: [tool, "seq"] });
}

scratchTest("a change to the packing alone can still be lost", async (s) => {
  await s.sh("seq 5000 | gzip -1 > state/a");
  const operation = "gzip -d < state/a | gzip -9 > state/t$$; mv state/t$$ state/a";
  const rival = ["sh", "-ec", "cat state/a > state/t$$; mv state/t$$ state/a"];
  assertFinds(await s.explore({ operation, rival, faults: "race" }), "race", "lost_update", "a");
}, { needs: ["gzip", "seq"] });

scratchTest("a repacked file is named, and without its tool it is UNKNOWN and no loss", async (s) => {
  s.write({ "state/f": "old\n" });
  const operation = [
    "/bin/sh",
    "-c",
    `PATH='${Deno.env.get("PATH")}'; ${packing("gzip", "echo 1 | pack; echo 2 | pack")}`,
  ];
  const explore = ["explore", "--state", "state", "--fault", "race", "--", ...operation];
  assert.match((await s.report(explore)).not_tested.join(), /how a race left files compressed: a /);
  await s.sh("mkdir bin; for tool in cc as ld; do ln -s $(command -v $tool) bin; done");
  s.env.PATH = s.path("bin");
  const report = await s.report(explore);
  assertVerdict(report, "UNKNOWN", "orders_not_repeatable");
  assert.match(report.message, /gzip is missing/);
}, { needs: ["gzip", "seq"] });
