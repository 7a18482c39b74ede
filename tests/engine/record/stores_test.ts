// Each program checks for itself that it notices nothing, and is first run bare to show that those checks hold.
import assert from "node:assert/strict";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";

const STORES = {
  handles_own_faults: 2,
  stores_past_the_end: 1,
  blocks_faults: 2,
  stores_in_a_handler: 2,
  protects_its_mapping: 3,
  moves_its_mapping: 3,
  forks_with_a_mapping: 4,
  stores_from_threads: 400,
  reads_into_a_mapping: 6,
  read_is_interrupted: 3,
  waits_on_a_futex: 3,
  spans_two_pages: 1,
  is_stopped_and_continued: 600,
  ...Deno.build.arch === "x86_64" && { copies_with_rep: 3 + 130 + 2 },
};

for (const [name, stores] of Object.entries(STORES)) {
  scratchTest(`every store is a step, and the program notices nothing: ${name}`, async (s) => {
    const program = await s.compile(`${ROOT}/tests/programs/stores/${name}.c`);
    s.write({ "state/db": new Uint8Array(4 * 4096) });
    assert.match(await s.sh(program), /EXIT-SUCCESS/);
    s.write({ "state/db": new Uint8Array(4 * 4096) });
    const report = await s.explore({ operation: [program], marker: "EXIT-SUCCESS" }, { confirm: 0, timeout: 60 });
    assertVerdict(report, stores > 1 ? "FAIL" : "PASS");
    assert.equal(report.stores, stores);
    assert.deepEqual(report.not_tested.filter((limit) => limit.includes("shared mappings")), []);
  }, { needs: ["cc"] });
}
