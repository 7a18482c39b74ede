import assert from "node:assert/strict";
import { refuseUnsafeState } from "../../../engine/state/unsafe_states.ts";
import { configure, explore, IS_ROOT, SAFE_SAVE, safetyTest, unharmed } from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

const AROUND = {
  home: "/data/me",
  temporary: "/scratch/tmp",
  work: "/jobs/work",
  own: ["/cache/sideeye"],
  mountPoints: ["/"],
};

Deno.test("refuseUnsafeState refuses the root, homes and system directories, by name alone", () => {
  const unsafe = "/ /bin /boot/efi /data /data/me /dev /dev/pts /dev/shm /etc /home /home/someone /lib/modules /opt " +
    "/proc/1 /root /run /scratch /scratch/tmp /sys/fs /tmp /usr /usr/bin /usr/lib/x /usr/local /usr/local/bin /var " +
    "/var/lib /var/tmp /jobs /jobs/work /cache /cache/sideeye/x";
  for (const state of unsafe.split(" ")) {
    assert.throws(() => refuseUnsafeState(state, AROUND), { reason: "define_invalid" }, state);
  }
});

Deno.test("refuseUnsafeState accepts a program's own directory, wherever it is", () => {
  const safe =
    "/data/me/.config/app /data/mean /home/someone/app /tmp/x /scratch/tmp/x /dev/shm/x /var/lib/app /etc/app /usrs";
  for (const state of safe.split(" ")) assert.doesNotThrow(() => refuseUnsafeState(state, AROUND), state);
});

/** Each gives the state and the flags, all within the test's own directory, and what the refusal must say. */
const REFUSALS = {
  "the home directory": [(s) => [s.env.HOME], /is the home directory/],
  "a symlink to the home directory": [(s) => [s.path("to-home")], /is the home directory/],
  "a directory that holds the home": [(s) => [s.root], /contains the home directory/],
  "TMPDIR": [(s) => [s.env.TMPDIR], /is the temporary directory/],
  "a directory that holds the backups": [(s) => [`${s.env.HOME}/.local`], /Sideeye's own directory/],
  "the work directory": [(s) => [s.state, "--work", s.state], /is the work directory/],
  "a directory that holds the work directory": [
    (s) => [s.state, "--work", "state/work"],
    /contains the work directory/,
  ],
  "a file": [(s) => [s.path("state/a.txt")], /is not a directory/],
  "given a work directory that is a symlink": [(s) => [s.state, "--work", "to-home"], /is a symlink/],
  "outside --state-under": [(s) => [s.state, "--state-under", "elsewhere"], /not strictly inside/],
  "--state-under itself": [(s) => [s.state, "--state-under", "state"], /not strictly inside/],
  "a symlink out of --state-under": [
    (s) => [s.path("elsewhere/out"), "--state-under", "elsewhere"],
    /not strictly inside/,
  ],
};

for (const [what, [choose, message]] of Object.entries(REFUSALS)) {
  safetyTest(`a state that is ${what} is refused untouched`, async (s) => {
    await s.sh("ln -s ../home to-home; mkdir elsewhere; ln -s ../state elsewhere/out");
    const [state, ...flags] = choose(s);
    const report = await unharmed(s, () => explore(s, { state, setup: ": > ran", operation: ": > ran" }, { flags }), [
      ".",
    ]);
    assert.equal(report.exit_code, 3);
    assert.match(report.message, message);
  });
}

safetyTest("a state inside --state-under is explored", async (s) => {
  assertVerdict(await explore(s, { operation: SAFE_SAVE }, { flags: ["--state-under", "."] }), "PASS");
});

safetyTest("a work directory of another user's is refused", async (s) => {
  await s.sh("mkdir theirs; chown 12 theirs");
  const report = await unharmed(s, () => explore(s, { operation: ": > ran" }, { flags: ["--work", "theirs"] }), ["."]);
  assert.match(report.message, /belongs to another user/);
}, { ignore: !IS_ROOT });

safetyTest("--json replaces an earlier report, and nothing else", async (s) => {
  await s.sh("echo '{}' > notes.json; ln -s report.json link.json; mkdir folder");
  const run = (path) => s.run(configure(s, { operation: SAFE_SAVE }).map((word) => word === "-" ? path : word));
  for (const path of ["report.json", "report.json"]) assert.equal((await run(path)).code, 0);
  for (const path of ["notes.json", "link.json", "folder"]) {
    assert.equal((await unharmed(s, () => run(path), ["."])).code, 3, path);
  }
});
