// Each program checks for itself that it notices nothing, and is first run bare to show that those checks hold.
import assert from "node:assert/strict";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";
import { STORES, X86_STORES } from "./store_counts.ts";

for (const [name, stores] of Object.entries({ ...STORES, ...Deno.build.arch === "x86_64" && X86_STORES })) {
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
