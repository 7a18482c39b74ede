import assert from "node:assert/strict";
import { shellLine } from "../../../engine/support/words.ts";
import {
  assertNothingLeft,
  CAN_MOUNT,
  CHECK,
  configure,
  parseListing,
  SAFE_SAVE,
  safetyTest,
  UNSAFE_SAVE,
  warningOf,
} from "../../support/safety.ts";
import { assertVerdict } from "../../support/scratch.ts";

/** Runs a script in a private mount namespace, where `explore NAME` explores one of `defines` into ../NAME.json. */
function mountTest(name, defines, script, verify) {
  safetyTest(name, async (s) => {
    const cases = Object.entries(defines).map(([name, define]) => `${name}) ${shellLine(configure(s, define))};;`);
    const { code, stderr } = await s.run([
      "unshare",
      "-Urm",
      "sh",
      "-ec",
      `
      explore() { case $1 in ${cases.join(" ")} esac > ../$1.json || true; }
      small() { mount -t tmpfs -o size=$2,mode=755 none "$1"; }
      fill() { cat /dev/zero > "$1" || true; }
      ${script}`,
    ]);
    assert.equal(code, 0, stderr);
    assert.deepEqual(parseListing(s.read("after")), parseListing(s.read("before")));
    verify((name) => JSON.parse(s.read(`../${name}.json`)), s);
    await assertNothingLeft(s);
  }, { ignore: !CAN_MOUNT });
}

const SMALL_STATE = `small state 1m; echo old > state/a.txt; mkdir state/sub state/z
  head -c 600K /dev/urandom > state/sub/large; list_state state > before`;
const FILL_STATE = "rm state/sub/large; cat /dev/zero > state/filler || :; mv state/filler state/z/ || :";

for (const role of ["setup", "operation", "check"]) {
  mountTest(
    `the state comes back when the ${role} fills its disk`,
    { run: { operation: UNSAFE_SAVE, [role]: `${FILL_STATE}; false` } },
    `${SMALL_STATE}; explore run; list_state state > after`,
    (report) => assert.match(report("run").message, /exited with status 1/),
  );
}

mountTest(
  "a state on a disk with no room at all goes through a whole run",
  { run: { operation: UNSAFE_SAVE, check: CHECK } },
  `${SMALL_STATE}; fill state/filler; list_state state > before; explore run; list_state state > after`,
  (report) => assertVerdict(report("run"), "FAIL"),
);

const SHARED_DISK = `mkdir disk; small disk 1m; rm -r state; mkdir disk/state; ln -s disk/state state
  echo old > state/a.txt; head -c 600K /dev/urandom > state/large; list_state disk/state > before`;

mountTest(
  "when a file outside takes the room, the backup stays until there is some",
  {
    fills: { setup: "rm state/large; cat /dev/zero > disk/filler", operation: SAFE_SAVE },
    next: { operation: SAFE_SAVE },
  },
  `${SHARED_DISK}; explore fills; rm disk/filler; explore next; list_state disk/state > after`,
  (report) => {
    assertVerdict(report("fills"), "UNKNOWN", "state_rewrite_failed");
    assert.match(report("fills").message, /backup is safe.*No space left/);
    assertVerdict(report("next"), "PASS");
  },
);

mountTest(
  "a backup is not restored onto the directory that an unmounted disk hid",
  {
    fills: { setup: "rm state/large; cat /dev/zero > disk/filler", operation: SAFE_SAVE },
    early: { operation: SAFE_SAVE },
    next: { operation: SAFE_SAVE },
  },
  `${SHARED_DISK}; explore fills; rm disk/filler; mkdir aside; mount --bind disk aside; umount disk
  explore early; test ! -e disk/state; mount --bind aside disk; explore next; list_state disk/state > after`,
  (report) => {
    assert.match(report("early").message, /nothing is mounted/);
    assertVerdict(report("next"), "PASS");
  },
);

mountTest(
  "with no room for the backup, nothing runs",
  { run: { setup: "rm -r state", operation: SAFE_SAVE } },
  `small ~ 1m; head -c 6M /dev/urandom > state/large; list_state state > before; explore run; list_state state > after
  test -z "$(ls ~/.local/state/sideeye/states)"`,
  (report) => assertVerdict(report("run"), "UNKNOWN", "state_unsnapshotable"),
);

mountTest(
  "the state comes back when the backup's disk fills during the run",
  { run: { setup: "cat /dev/zero > ~/filler || :", operation: UNSAFE_SAVE, check: CHECK } },
  "small ~ 1m; list_state state > before; explore run; list_state state > after",
  (report) => assertVerdict(report("run"), "FAIL"),
);

mountTest(
  "a file outside that there is no room to save is not touched",
  { moves: { operation: "cat /dev/zero > ~/filler || :; mv letter state/" } },
  `small ~ 1m; echo only copy > letter; list_state state letter > before; explore moves; list_state state letter > after
  test -z "$(ls ~/.local/state/sideeye/states)"`,
  (report) => assert.match(report("moves").message, /stopped before it changed ".*letter".*No space left/),
);

mountTest(
  "a state with no room for a copy beside it is explored in place",
  { run: { operation: UNSAFE_SAVE } },
  `${SHARED_DISK}; explore run; list_state disk/state > after; test "$(ls -A disk)" = state`,
  (report, s) => {
    assert.deepEqual([report("run").verdict, report("run").isolation], ["FAIL", "in-place"]);
    if (!s.isInPlace) warningOf(report("run"), /the copy could not be written .*No space left/);
  },
);

mountTest(
  "the state comes back when the journal fills the work directory's disk",
  { run: { operation: "head -c 12M /dev/urandom > state/a.txt" } },
  "small $TMPDIR 1m; list_state state > before; explore run; list_state state > after",
  (report) => assertVerdict(report("run"), "UNKNOWN", "state_unsnapshotable"),
);

mountTest(
  "the state comes back when there is no room for the case",
  { run: { setup: "cat /dev/zero > $TMPDIR/filler || :", operation: UNSAFE_SAVE } },
  "small $TMPDIR 1m; list_state state > before; explore run; list_state state > after; test -z $(find $TMPDIR/sideeye-* -type f)",
  (report) => assert.deepEqual([report("run").verdict, report("run").case], ["FAIL", "(not saved)"]),
);

mountTest(
  "a state with a mount point below it is refused",
  { run: { setup: "rm -r state", operation: SAFE_SAVE } },
  "mkdir 'state/a b'; small 'state/a b' 1m; list_state state > before; explore run; list_state state > after",
  (report) => assert.match(report("run").message, /mount point below it \(".*a b"\)/),
);

for (const place of ["state", "state/sub"]) {
  mountTest(
    `nothing is deleted through a mount that setup makes at ${place}`,
    { mounts: { setup: `mount --bind precious ${place}`, operation: SAFE_SAVE }, next: { operation: SAFE_SAVE } },
    `mkdir precious state/sub; echo mine > precious/file; list_state state precious > before
    explore mounts; umount ${place}; explore next; list_state state precious > after`,
    (report) => assertVerdict(report("mounts"), "UNKNOWN", "state_rewrite_failed"),
  );
}
