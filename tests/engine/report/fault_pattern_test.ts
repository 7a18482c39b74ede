// Real programs that react badly to an error, a signal or a rival, and the mistake that each is told of.
import assert from "node:assert/strict";
import { FAULT_PATTERNS } from "../../../engine/faults/model/patterns.ts";
import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const START = "cd state; echo old > data; echo old-2 > other; echo 1 > log; ln other twin";
const WHOLE = "grep -qx -e old -e new data";
const IN_STEP = 'case "$(cat data other | xargs)" in "old old-2" | "new new") ;; *) exit 1 ;; esac';
/** Only the check judges `data`. */
const BY_CHECK = { scratch: "data", check: WHOLE };
const ERRORS = ["disk-full", "io-error"], SIGNALS = ["interrupt", "terminate"];
/** A signal that nothing handles is only a kill. */
const HANDLED = "trap 'exit 1' INT TERM";

/** A C program, from the body of its `main`. */
const c = (body) => ({
  source: `#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int create(const char *path) { int fd = creat(path, 0644); if (fd < 0) _exit(1); return fd; }
int main(void) { ${body} }`,
});

const SHORT = 'if (write(create("tmp"), "new\\n", 4) < 0 || rename("tmp", "data")) return 1;';
const NODE_SHORT = 'fs.writeSync(fs.openSync("tmp", "w"), "new!"); fs.renameSync("tmp", "data")';
const STAGED = 'int fd = create("tmp"); if (write(fd, "new\\n", 4) != 4) return 1;';

/** For each pattern: the program's mistake, its faults, its code, the path in the advice, and the rest of the define. */
const CASES = {
  "short write ignored": [
    ["a count that is only compared with 0", ["disk-full"], c(SHORT), "data"],
    [
      "Node's writeSync, which hides the error of its second write",
      ["disk-full"],
      `exec node -e '${NODE_SHORT}'`,
      "data",
    ],
    ["a run that fails later for another file", ["disk-full"], c(`${SHORT} create("stamp");`), "data"],
    ["a file that only the check reads", ["disk-full"], c(SHORT), "data", BY_CHECK],
  ],
  "failure with a status of success": [
    ["a failure that is only printed", [...ERRORS, "read-error"], "sed -i s/old/new/ data || echo sorry", "data"],
  ],
  "write error ignored": [
    ["a script without set -e", ERRORS, "echo new > tmp; mv tmp data; true", "data"],
    [
      "an unchecked fclose",
      ERRORS,
      c('FILE *f = fdopen(create("tmp"), "w"); fputs("new\\n", f); fclose(f); return !!rename("tmp", "data");'),
      "data",
    ],
    ["an unchecked rename", ["io-error"], c(`${STAGED} rename("tmp", "data");`), "data"],
    [
      "a backup that is removed all the same",
      ["io-error"],
      "mv data data.bak || exit; echo new > data; rm data.bak",
      "data",
    ],
    ["an append", ["disk-full"], "echo 2 >> log; true", "log"],
    [
      "a run that fails later for another file",
      ["disk-full"],
      "true > tmp || exit; echo new > tmp; mv tmp data; echo 1 > stamp",
      "data",
    ],
    ["a failed stage that is copied back", ["io-error"], "echo new > tmp; cp tmp data; rm tmp", "data"],
    ["a file that only the check reads", ["io-error"], "echo new > tmp; mv tmp data", "data", BY_CHECK],
    ["a source that is removed beside an empty result", ERRORS, "cat data > packed; rm data", "packed", {
      scratch: ["data", "packed"],
      check: "cat data packed | grep -q old",
    }],
  ],
  "sync error ignored": [
    ["an unchecked fsync", ["io-error"], c(`${STAGED} fsync(fd); return !!rename("tmp", "data");`), "data"],
    [
      "an fsync that is retried",
      ["io-error"],
      c(`${STAGED} while (fsync(fd)) {} return !!rename("tmp", "data");`),
      "data",
    ],
    [
      "a file that only the check reads",
      ["io-error"],
      "set -e; echo new > tmp; sync tmp || :; mv tmp data",
      "data",
      BY_CHECK,
    ],
  ],
  "read error taken for empty": [
    [
      "a default for any failure",
      ["read-error"],
      'set -e; old=$(cat data) || old=; echo "new $old" > tmp; mv tmp data',
      "data",
    ],
    ["a file that is then rewritten in place", ["read-error"], 'old=$(cat data); echo "new $old" > data', "data"],
    ["one file that is read to write another", ["read-error"], "cat log > tmp; mv tmp data", "log"],
  ],
  "unsafe clean-up": [
    [
      "a trap that commits",
      [...ERRORS, ...SIGNALS],
      `set -e; ${HANDLED}; trap 'mv tmp data' EXIT; printf ne > tmp; echo w >> tmp`,
      "data",
    ],
    [
      "a trap that removes the destination",
      SIGNALS,
      "trap 'rm -f tmp data; exit 1' INT TERM; echo new > tmp; mv tmp data",
      "data",
    ],
    [
      "an error path that removes the destination",
      [...ERRORS, "read-error"],
      "sed s/old/new/ data > tmp && mv tmp data || { rm -f tmp data; exit 1; }",
      "data",
    ],
    ["a trap that removes a log", SIGNALS, "trap 'rm log; exit 1' INT TERM; echo 2 >> log", "log"],
    [
      "a file that only the check reads",
      ["io-error", "interrupt"],
      `set -e; ${HANDLED}; trap 'mv tmp data' EXIT; printf ne > tmp; echo w >> tmp`,
      "data",
      BY_CHECK,
    ],
  ],
  "update without a lock": [
    ["two atomic replacements", ["race"], "{ cat data; echo more; } > tmp$$; mv tmp$$ data", "data"],
    [
      "a lock that is taken after the read",
      ["race"],
      'old=$(cat data); exec 9>> lock; flock 9; echo "$old+" > tmp; mv tmp data',
      "data",
    ],
    ["a file that only the check reads", ["race"], "{ cat data; echo more; } > tmp$$; mv tmp$$ data", "data", {
      scratch: "data",
      check: 'grep -q old data; set -- $SIDEEYE_SUCCEEDED; [ "$(grep -c more data)" -ge $# ]',
    }],
  ],
  "waiting without end": [
    [
      "any failure of mkdir taken for a held lock",
      ["disk-full"],
      "set -e; until mkdir lock; do sleep 0.1; done; ln -f other data; rmdir lock",
    ],
  ],

  // No handling of the fault could have saved these files, so they get the kill's patterns.
  "truncate then write": [
    ["a checked write", [...ERRORS, ...SIGNALS], `set -e; ${HANDLED}; printf ne > data; echo w >> data`, "data"],
    ["an unchecked write", ERRORS, "echo new > data; true", "data"],
    ["a signal that nothing handles", SIGNALS, "echo new > data", "data"],
    ["a clean-up that removes the fragment", ERRORS, "echo new > data || { rm data; exit 1; }", "data"],
    ["a disk that filled earlier", ["disk-full"], "mkdir cache; echo new > data; rmdir cache; true", "data"],
    ["a read that fails once the file is empty", ["read-error"], "cat other > data", "data"],
    ["a write through another hard link", ERRORS, "echo new > twin; true", "other"],
    [
      "a file that only the check reads",
      [...ERRORS, ...SIGNALS],
      `${HANDLED}; printf ne > data; echo w >> data; true`,
      "data",
      BY_CHECK,
    ],
  ],
  "overwrite in place": [
    ["two writes", ["io-error", ...SIGNALS], `set -e; ${HANDLED}; printf n 1<> data; printf new 1<> data`, "data"],
  ],
  "unlink then rename": [
    [
      "a removal before the rename",
      ["io-error", ...SIGNALS],
      `set -e; ${HANDLED}; echo new > tmp; rm data; mv tmp data`,
      "data",
    ],
  ],
  "backup then write": [
    [
      "a signal that is acted on late",
      SIGNALS,
      "trap 'stop=1' INT TERM; : > begun; mv data data.bak; [ ! $stop ] || exit 1; echo new > data",
      "data",
    ],
    ["a rename aside", [...ERRORS, ...SIGNALS], `set -e; ${HANDLED}; mv data data.bak; echo new > data`, "data"],
  ],
  "replaced in several steps": [
    ["two sed -i", [...ERRORS, "interrupt"], `set -e; ${HANDLED}; sed -i s/o/n/ data; sed -i s/ld/ew/ data`, "data"],
  ],
  "several files out of step": [
    [
      "two replacements with a sound clean-up",
      [...ERRORS, ...SIGNALS],
      `set -e; ${HANDLED}; trap 'rm -f tmp' EXIT; for f in data other; do echo new > tmp; mv tmp $f; done`,
      undefined,
      { check: IN_STEP },
    ],
  ],
  "created then filled": [
    ["a new file", [...ERRORS, ...SIGNALS], `set -e; ${HANDLED}; printf ne > made; echo w >> made`, "made", {
      invariant: "created",
    }],
  ],
  "leftover blocks the next run": [
    [
      "a lock directory",
      [...ERRORS, ...SIGNALS],
      `set -e; ${HANDLED}; mkdir lock; echo new > tmp; mv tmp data; rmdir lock`,
      "lock",
      { invariant: "rerun" },
    ],
  ],
  "removed before its successor": [
    [
      "a conversion",
      [...ERRORS, ...SIGNALS],
      `set -e; ${HANDLED}; cat data; rm data; printf ne > made; echo w >> made`,
      "data",
    ],
  ],
  "success claimed early": [
    ["a message before the write", ERRORS, "set -e; echo saved; echo new > tmp; mv tmp data", "data", {
      marker: "saved",
    }],
  ],
};

Deno.test("each pattern of the faults has a program that shows it", () => {
  assert.deepEqual(FAULT_PATTERNS.filter((pattern) => !CASES[pattern]), []);
});

for (const [pattern, cases] of Object.entries(CASES)) {
  for (const [what, faults, code, path, { check, ...define } = {}] of cases) {
    scratchTest(`${faults.join(", ")}: "${pattern}" for ${what}`, async (s) => {
      await s.sh(START);
      if (code.source) s.write({ "program.c": code.source });
      const script = code.source ? `exec ${await s.compile("program.c")}` : code;
      const report = await s.explore({
        ...define,
        faults,
        operation: ["sh", "-c", `cd state; ${script}`],
        check: check && `cd state; ${check}`,
      }, pattern === "waiting without end" ? { timeout: 3 } : {});
      assertVerdict(report, "FAIL");
      const exhibits = report.faults.map(({ fault, finding }) => ({ fault, ...finding }));
      assert.deepEqual(exhibits.map(({ fault, pattern }) => [fault, pattern]), faults.map((one) => [one, pattern]));
      if (path) { for (const { advice } of exhibits) assert.match(advice, new RegExp(` ${path}\\b`)); }
    }, {
      needs: code.source ? ["cc"] : ["flock", "node"].filter((program) => code.includes(program)),
      ignore: Deno.build.os !== "linux",
    });
  }
}
