import assert from "node:assert/strict";
import { explore, IN_PLACE, safetyTest, unharmed } from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

const TAMPERING = {
  "writes to it": "meddle rewrite state/$f",
  "stores through a mapping": "meddle rewrite-mapped state/$f",
  "writes through a link that it makes outside": "ln -f state/$f link; meddle rewrite link",
  "stores through a link that it then removes": "ln state/$f link; meddle rewrite-mapped link; rm link",
  "writes through a link from an earlier world": "[ -e $f.link ] || ln state/$f $f.link; meddle rewrite $f.link",
  "moves it out and back": "mv state/$f away; meddle rewrite away; mv away state/$f",
  "swaps the state for a copy": "mv state old; cp -a old state; rm -r old; meddle rewrite state/$f",
  "changes its attributes": "chmod 600 state/$f; meddle set-xattr state/$f user.seen yes || :",
};

// Each append is a world, and changes the small file that the check also rewrites.
const OPERATION = "for i in 1 2 3; do echo $i >> state/log; done; rm state/second; echo 4 >> state/log";

for (const [size, fill] of Object.entries({ small: 0, large: 300_000 })) {
  for (const [how, tamper] of Object.entries(TAMPERING)) {
    safetyTest(`in a ${size} state, the next world is untouched by a check that ${how}`, async (s) => {
      s.write({ "state/log": "0\n", "state/still": `0\n${"x".repeat(fill)}`, "state/first": "0\n" });
      await s.sh("ln state/first state/second");
      const check = `
        if grep -q probe state/log; then exit 1; fi
        for f in log still first; do
          echo $(head -c 1 state/$f) $(stat -c %a state/$f) $(meddle has-xattr state/$f user.seen && echo x) >> seen
        done
        for f in log still first; do ${tamper}; done`;
      const report = await unharmed(s, () => explore(s, { operation: OPERATION, check }));
      assertVerdict(report, "PASS");
      // The starting state and five more, each seen once.
      assert.equal(s.read("seen"), "0 644\n".repeat(3 * 6));
    });
  }
}

safetyTest("a large state is mended after a check swaps the state's parent for a copy", async (s) => {
  s.write({ "parent/state/log": "0\n", "parent/state/still": `0\n${"x".repeat(300_000)}` });
  const report = await explore(s, {
    state: `${s.dir}/parent/state`,
    operation: "for i in 1 2 3; do echo $i >> parent/state/log; done",
    check: `head -c 1 parent/state/still | tee -a seen | grep -q 0
      mv parent $(mktemp -u old-XXXXXX | tee name); cp -a $(cat name) parent; meddle rewrite parent/state/still`,
  });
  assertVerdict(report, "PASS");
  assert.equal(s.read("seen"), "s0000");
}, IN_PLACE);

safetyTest("a large state is mended after a check makes more changes than inotify can queue", async (s) => {
  s.write({ "state/log": "0\n", "state/still": `0\n${"x".repeat(300_000)}` });
  const queue = Number(Deno.readTextFileSync("/proc/sys/fs/inotify/max_queued_events"));
  const check = `head -c 1 state/still | tee -a seen | grep -q 0
    for i in $(seq ${Math.min(queue, 100_000) / 2}); do : >> state/log; : >> state/a.txt; done
    meddle rewrite state/still`;
  assertVerdict(await explore(s, { operation: "echo 1 >> state/log; echo 2 >> state/log", check }), "PASS");
  assert.equal(s.read("seen"), "s000");
});
