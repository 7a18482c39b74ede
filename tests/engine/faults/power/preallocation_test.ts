import assert from "node:assert/strict";
import { assertVerdict, scratchTest } from "../../../support/scratch.ts";
import { defineOfSteps, fixOf } from "./support.ts";

const FILL = "fill:n:8192", MOVE = "rename:t:f";

const PROGRAMS = [
  [`create:t reserve:8192 ${FILL} ${MOVE}`, "FAIL"],
  [`create:t allocate:8192 ${FILL} ${MOVE}`, "FAIL"],
  [`create:t posix-allocate:8192 ${FILL} ${MOVE}`, "FAIL"],
  [`create:t reserve:4096 reserve:4096:4096 ${FILL} ${MOVE}`, "FAIL"],
  [`create:t ${FILL} reserve:8192 ${MOVE}`, "FAIL"],
  [`create:t reserve:65536 ${FILL} resize:8192 ${MOVE}`, "FAIL"],
  [`create:t reserve:8192 resize:8192 ${FILL} ${MOVE}`, "FAIL"],
  [`create:t fill:o:16384 create:t reserve:8192 ${FILL} ${MOVE}`, "FAIL"],
  [`unnamed reserve:8192 ${FILL} name:t ${MOVE}`, "FAIL"],
  [`create:../t reserve:8192 ${FILL} rename:../t:f`, "FAIL"],
  [`create:t reserve:8192 ${FILL} fdatasync ${MOVE}`, "PASS"],
  // One block without a place has the whole file flushed.
  [`create:t reserve:4096 ${FILL} ${MOVE}`, "PASS"],
  [`create:t allocate:4096 ${FILL} ${MOVE}`, "PASS"],
  [`create:t reserve:8192:8192 ${FILL} ${MOVE}`, "PASS"],
  // The room is given up again.
  [`create:t reserve:8192 resize:0 ${FILL} ${MOVE}`, "PASS"],
  [`create:t reserve:8192 create:t ${FILL} ${MOVE}`, "PASS"],
  [`create:t reserve:8192 unlink:t create:t ${FILL} ${MOVE}`, "PASS"],
];

for (const [steps, verdict] of PROGRAMS) {
  scratchTest(`on ext4, ${steps} is a ${verdict} under both gates`, async (s) => {
    for (const observe of ["syscalls", "wrappers"]) {
      const options = { powerLoss: "ext4", observe, allowUnverified: true };
      const report = await s.explore(await defineOfSteps(s, steps), options);
      assertVerdict(report, verdict);
      if (verdict === "PASS") assert.equal(report.relies_on_rename_rule, !steps.includes("sync"));
      else assert.deepEqual([fixOf(report).length, report.earliest.missing_sync_proved], [1, true]);
    }
  });
}
