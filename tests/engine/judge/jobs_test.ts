import assert from "node:assert/strict";
import { CAN_MOUNT, WITHOUT_PRIVILEGE } from "../../support/safety.ts";
import { assertVerdict, exists, scratchTest, SIDEEYE, until } from "../../support/scratch.ts";

const WITH_NAMESPACES = { ignore: !CAN_MOUNT };
const OPERATION = "for i in 1 2 3 4 5 6; do echo $i > state/t; mv state/t state/a; echo $i >> state/log; done";
/** It fails where the two files disagree, and wrecks its copy afterwards. */
const CHECK =
  'cd "$SIDEEYE_STATE_DIR"; a=$(cat a) last=$(tail -n 1 log); rm -rf ./*; echo "$a $last"; [ "$a" -eq "$last" ]';

const withoutRunDetails = (report) => JSON.stringify(report).replace(/"pid":\d+|\d{6}\.json/g, "");

for (const files of [0, 100]) {
  scratchTest(`--jobs gives the report of one job, with ${files} further files`, async (s) => {
    s.write({ "state/a": "0\n", "state/log": "0\n" });
    s.write(Object.fromEntries(Array.from({ length: files }, (_, index) => [`state/more/${index}`, "x"])));
    const define = { operation: OPERATION, check: CHECK, scratch: ["a"], invariant: ["rerun"] };
    const one = await s.explore(define), three = await s.explore(define, { jobs: 3 });
    assertVerdict(one, "FAIL");
    assert.equal(one.windows.length, 6);
    assert.equal(withoutRunDetails(three), withoutRunDetails(one));
    assert.deepEqual([s.read("state/a"), Array.from(Deno.readDirSync(s.work), ({ name }) => name).sort()], ["0\n", [
      "cases",
      "evidence",
    ]]);
  }, WITH_NAMESPACES);
}

/** The checks of the worlds with two and three lines each wait for the other, so they end only if they overlap. */
function writeMeeting(s) {
  s.write({
    "state/log": "start\n",
    "op.sh": "#!/bin/sh\nexec >> state/log; echo 2; echo 3",
    "check.sh": `#!/bin/sh -e
      grep -q start state/log; lines=$(wc -l < state/log); id -u >> users
      [ $lines = 1 ] && exit; : > met-$lines; until [ -e met-$((5 - lines)) ]; do sleep 0.01; done
      [ "$(wc -l < "$SIDEEYE_STATE_DIR/log")" = $lines ]`,
  });
  return [
    ...SIDEEYE,
    "explore",
    "--state",
    "state",
    "--operation",
    "./op.sh",
    "--check",
    "./check.sh",
    "--jobs",
    "2",
    "--json",
    "-",
  ];
}

scratchTest("--jobs runs checks at once, each as the same user and on its own world at the state's path", async (s) => {
  const asUser = Deno.uid() === 0 ? ["unshare", "-U", "--map-user=1000", "--map-group=1000"] : [];
  const report = JSON.parse((await s.run([...asUser, ...writeMeeting(s), "--timeout", "60"])).stdout);
  assertVerdict(report, "PASS");
  assert.equal(report.warnings, undefined);
  assert.equal(new Set(s.read("users").trim().split("\n")).size, 1);
}, WITH_NAMESPACES);

scratchTest("--jobs says so and runs one job where namespaces are denied", async (s) => {
  s.write({ "met-2": "", "met-3": "" });
  const script = 'echo 0 > /proc/sys/user/max_mnt_namespaces; exec "$@"';
  const report = JSON.parse(
    (await s.run(["unshare", "-Ur", "sh", "-c", script, "sh", ...WITHOUT_PRIVILEGE, ...writeMeeting(s)])).stdout,
  );
  assertVerdict(report, "PASS");
  assert.match(report.warnings[0], /one check at a time, since private mount namespaces are denied/);
}, WITH_NAMESPACES);

scratchTest("--jobs runs one job where the operation replaces the state itself", async (s) => {
  s.write({ "state/a": "old\n" });
  const operation = "rm -rf next last; mkdir next; echo new > next/a; mv state last; mv next state";
  const report = await s.explore({ operation, check: "grep -qx -e old -e new state/a" }, { jobs: 2 });
  assertVerdict(report, "FAIL");
  assert.match(report.warnings.join(), /replaces the state directory itself/);
});

scratchTest("a check that hangs under --jobs is refused, and its copies are removed", async (s) => {
  s.write({ "state/a": "0\n", "state/log": "0\n" });
  const report = await s.explore({
    operation: OPERATION,
    check: "grep -q 0 state/log; ! grep -q 3 state/log || sleep 100",
  }, { jobs: 2, timeout: 3 });
  assertVerdict(report, "UNKNOWN", "child_timed_out");
  assert.deepEqual([...Deno.readDirSync(s.work)], []);
}, WITH_NAMESPACES);

scratchTest(
  "--jobs falls back on one job for a check that removes the state, and not for one that links out of it",
  async (s) => {
    s.write({ "state/a": "0\n", "state/log": "0\n" });
    for (const [deed, fallsBack] of [["rm -r state", true], ["test ! -e state/t || ln -f state/t linked-$$", false]]) {
      const define = { operation: OPERATION, check: `grep -q 0 state/log; ${deed}`, scratch: ["a"] };
      const one = await s.explore(define), two = await s.explore(define, { jobs: 2 });
      assertVerdict(two, "PASS");
      assert.equal(/one check at a time, since the check removes the state's own/.test(two.warnings), fallsBack);
      assert.equal(
        withoutRunDetails({ ...two, warnings: undefined }),
        withoutRunDetails({ ...one, warnings: undefined }),
      );
    }
  },
  WITH_NAMESPACES,
);

scratchTest("the next run removes the copies that a killed run's jobs left", async (s) => {
  const argv = [...writeMeeting(s), "--work", s.work];
  s.write({
    "check.sh":
      "#!/bin/sh -e\ngrep -q start state/log; grep -q 2 state/log || exit 0; : > hung; [ -e free ] || sleep 100",
  });
  const child = s.spawn(argv);
  await until(() => exists(s.path("hung")));
  child.kill("SIGKILL");
  await child.output();
  assert.equal([...Deno.readDirSync(s.work)].length, 1);
  s.write({ free: "" });
  assert.equal((await s.run(argv.filter((word, index) => word !== "--jobs" && argv[index - 1] !== "--jobs"))).code, 0);
  assert.deepEqual([...Deno.readDirSync(s.work)], []);
}, WITH_NAMESPACES);
