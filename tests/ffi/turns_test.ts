// On one core, a process that makes call after call has always stopped again by the time that its tracer next waits.
import { assertVerdict, scratchTest, SIDEEYE } from "../support/scratch.ts";

const CHATTER = 'for i in 1 2 3 4 5 6 7 8; do while :; do : > /dev/null; done & all="$all $!"; done';
const SAVE = "for i in $(seq 50); do echo $i > state/t; mv state/t state/f; done";
const BUSY = `${CHATTER}; ${SAVE}; kill $all`;

const DEFINES = {
  "the operation is not starved by its busy children": { setup: "true", operation: BUSY },
  "setup is not starved by its busy children": { setup: BUSY, operation: "sed -i s/$/0/ state/f" },
  "setup is over although its busy children go on": { setup: CHATTER, operation: "sed -i s/$/0/ state/f" },
};

for (const [name, { setup, operation }] of Object.entries(DEFINES)) {
  scratchTest(name, async (s) => {
    s.write({ "state/f": "old\n", "setup.sh": setup, "operation.sh": operation });
    const [, core] = /^Cpus_allowed_list:\s*(\d+)/m.exec(await s.sh("cat /proc/self/status"))!;
    const define = ["--state", "state", "--setup", "sh setup.sh", "--operation", "sh operation.sh", "--judge", "data"];
    const { stdout } = await s.run(
      ["taskset", "-c", core, ...SIDEEYE, "explore", ...define, "--timeout", "30", "--json", "-"],
    );
    assertVerdict(JSON.parse(stdout), "PASS");
  }, { needs: ["taskset", "seq"] });
}
