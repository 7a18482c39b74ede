// The broken form of each pattern, and its near misses, as real programs.
import assert from "node:assert/strict";
import { PATTERNS } from "../../../engine/report/advice.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const START =
  "cd state; echo old > a; echo old-b > b; : > flag; mkdir d; echo old-f > d/f; ln -s a link; echo 1 > log; ln b twin";
const IN_STEP = 'case "$(cat a b | xargs)" in "old old-b" | "new new") ;; *) exit 1 ;; esac';
const WHOLE_A = "grep -qx -e old -e new a";
const replace = (name) => `echo new > tmp; mv tmp ${name}`;
const poke = (text, offset) => `printf ${text} | dd of=a bs=1 seek=${offset} conv=notrunc status=none`;

/** For each pattern: what the program does, its script, the path that the advice names, and the rest of the define. */
const CASES = {
  "truncate then write": [
    ["a redirection", "echo new > a", "a"],
    ["a truncation after a plain open", "truncate -s 0 a; echo new >> a", "a"],
    ["a staged file that is copied back", "echo new > tmp; cp tmp a; rm tmp", "a"],
    ["a log that is written afresh", "printf '1\\n2\\n' > log", "log"],
    ["a write through another hard link", "echo new > twin", "b"],
    ["a backup that is only a hard link", "ln a a.bak; echo new > a", "a"],
    ["a backup of another file", "cp b b.bak; echo new > a", "a"],
    ["a scratch file that the check reads", "echo new > a", "a", { scratch: "a", check: WHOLE_A }],
    ["the first of two files that must agree", `echo new > a; ${replace("b")}`, "a", { scratch: "a", check: IN_STEP }],
  ],
  "unlink then rename": [
    ["a removal just before the rename", "echo new > tmp; rm a; mv tmp a", "a"],
    ["a removal before the new file is written", `rm a; ${replace("a")}`, "a"],
    ["a removal and a link", "echo new > tmp; rm a; ln tmp a; rm tmp", "a"],
    ["a symlink", "ln -s b tmp; rm link; mv -T tmp link", "link"],
    ["a file that is renamed in from outside", "echo new > ../tmp; rm a; mv ../tmp a", "a"],
    ["a scratch file that the check reads", `rm a; ${replace("a")}`, "a", { scratch: "a", check: WHOLE_A }],
  ],
  "backup then write": [
    ["a rename aside", "mv a a.bak; echo new > a", "a"],
    ["a rename out of the state", "mv a ../a.bak; echo new > a", "a"],
    ["a copy and a truncation", "cp a a.bak; echo new > a", "a"],
    ["a copy and a removal", "cp a a.bak; rm a; echo new > a", "a"],
    ["a scratch file that the check reads", "mv a a.bak; echo new > a", "a", { scratch: "a", check: WHOLE_A }],
  ],
  "overwrite in place": [
    ["two writes", `${poke("N", 0)}; ${poke("W", 2)}`, "a"],
    ["a write and a truncation", `${poke("N", 0)}; truncate -s 2 a`, "a"],
    ["a truncation that leaves something", "truncate -s 2 a; echo X >> a", "a"],
  ],
  "replaced in several steps": [
    ["a removal and a fresh file", "rm a; echo new > a", "a"],
    ["two sed -i", "sed -i s/o/n/ a; sed -i s/ld/ew/ a", "a"],
    ["a rename aside and a rename in", "echo new > tmp; mv a a.bak; mv tmp a", "a"],
    ["a rename before the write", "exec 3> tmp; mv tmp a; echo new >&3", "a"],
    ["a symlink that is made again", "rm link; ln -s b link", "link"],
    ["a directory that is renamed aside", "mkdir tmp; echo new > tmp/f; mv d d.old; mv tmp d", "d"],
    ["a directory that is removed first", "mkdir tmp; echo new > tmp/f; rm -r d; mv tmp d", "d"],
    ["a file that becomes a directory", "mkdir tmp; rm a; mv tmp a", "a"],
  ],
  "several files out of step": [
    ["two replacements", `${replace("a")}; ${replace("b")}`, undefined, { check: IN_STEP }],
    ["a pointer written before its target", "ln -s c tmp; mv -T tmp link; cp a tmp; mv tmp c", undefined, {
      check: "grep -q old link",
    }],
    [
      "two steps that each end by removing a journal",
      `: > journal; ${replace("a")}; rm journal; ${replace("b")}`,
      undefined,
      {
        check: `${WHOLE_A}; [ -e journal ] || ${IN_STEP}`,
      },
    ],
    ["a target deleted before its pointer", "rm a; ln -s b tmp; mv -T tmp link", undefined, {
      check: "grep -q old link",
    }],
    ["a program that refuses its own half-done work", `${IN_STEP}; ${replace("a")}; ${replace("b")}`, undefined, {
      invariant: "rerun",
    }],
  ],
  "success claimed early": [
    ["a message before the rename", "echo new > tmp; echo saved; mv tmp a", "a", { marker: "saved" }],
    ["a message before a removal", `${replace("a")}; echo saved; rm b`, "b", { marker: "saved" }],
  ],
  "created then filled": [
    ["the created invariant", "echo new > c", "c", { invariant: "created" }],
    ["a check", "echo new > c", "c", { check: `${WHOLE_A}; [ ! -e c ] || grep -q new c` }],
    ["a directory", "mkdir e; echo new > e/f", "e", { check: `${WHOLE_A}; [ ! -e e ] || grep -q new e/f` }],
  ],
  "leftover blocks the next run": [
    ["a lock directory", `mkdir lock; ${replace("a")}; rmdir lock`, "lock", { invariant: "rerun" }],
    ["an exclusive temporary file", `set -C; ${replace("a")}`, "tmp", { invariant: "rerun" }],
    ["a flag in a lasting file", `[ ! -s flag ]; echo busy >> flag; ${replace("a")}; : > flag`, "flag", {
      invariant: "rerun",
      scratch: "flag",
    }],
    ["a temporary file that the check trips on", replace("a"), "tmp", { check: `${WHOLE_A}; [ ! -e tmp ]` }],
  ],
  "removed before its successor": [["a conversion", "cat d/f; rm d/f; echo converted > c", "d/f"]],
  "mode set too late": [["a chmod after the rename", "echo new > tmp; chmod 666 tmp; mv tmp a; chmod 644 a", ""]],
};

for (const pattern of PATTERNS) {
  for (const [what, script, path, { check, ...define } = {}] of CASES[pattern]) {
    scratchTest(`patternOf names "${pattern}" for ${what}`, async (s) => {
      await s.sh(START);
      const report = await s.explore({
        ...define,
        operation: `cd state; ${script}`,
        check: check && `cd state; ${check}`,
      });
      assertVerdict(report, "FAIL");
      assert.equal(report.earliest.pattern, pattern);
      // The article "a" never comes before these.
      if (path) assert.match(report.earliest.advice, new RegExp(` ${path}([.,]| (first|last|where|under|stop))`));
    });
  }
}

scratchTest(
  'patternOf names "overwrite in place" for stores through a mapping, whatever call precedes them',
  async (s) => {
    s.write({
      "state/a": "old\n",
      "poke.py": `import mmap, os
data = mmap.mmap(os.open("state/a", os.O_RDWR), 0)
os.mkdir("state/one")
data[0:1] = b"N"
os.mkdir("state/two")
data[2:3] = b"W"
`,
    });
    const report = await s.explore({ operation: ["python3", "poke.py"] });
    assertVerdict(report, "FAIL");
    assert.deepEqual([report.earliest.after.op, report.earliest.pattern], ["store", "overwrite in place"]);
  },
  { needs: ["python3"] },
);

for (
  const [where, script] of [["start", "echo junk >> a; echo new > b; mv b a"], [
    "end",
    "echo junk | cat - a > b; dd if=b of=a conv=notrunc; echo new > b; mv b a",
  ]]
) {
  scratchTest(`old bytes at the ${where} of a damaged file are not said to be gone`, async (s) => {
    s.write({ "state/a": "old\n" });
    const { stdout } = await s.sideeye(["explore", "--state", "state", "--", "sh", "-ec", `cd state; ${script}`]);
    assert.match(stdout, /the old bytes are in it, joined to others/);
  });
}
