import assert from "node:assert/strict";
import { assertVerdict, isInstalled, scratchTest, SIDEEYE } from "../../support/scratch.ts";

const RUNSC = ["runsc", "--network=none", "--ignore-cgroups"];
const canRun = Deno.uid() === 0 && isInstalled("runsc") &&
  new Deno.Command(RUNSC[0], { args: [...RUNSC.slice(1), "do", "true"], stdin: "null" }).outputSync().success;

const CASES = [
  ["an overwrite at the descriptor's position", "{ printf N; printf EW; } 1<> state/a", "FAIL"],
  ["a replacement through a pipeline", "echo new | cat > state/t; mv state/t state/a", "PASS"],
  ["a child that writes after the operation has exited", "setsid sh -c 'sleep 0.1; echo new > state/a' &", "FAIL"],
  [
    "a file that is broken between two stores",
    `python3 -c 'import mmap, os; a = mmap.mmap(os.open("state/a", os.O_RDWR), 0); a[1] = 101; a[2] = 119'`,
    "FAIL",
  ],
  [
    "a daemon that keeps a file open",
    "echo new >> state/a; setsid sleep 100 >> state/a &",
    "UNKNOWN",
    "state_not_quiescent",
  ],
];

for (const [name, script, ...verdict] of CASES) {
  scratchTest(`under gVisor, ${name} gets its verdict`, async (s) => {
    s.write({ old: "old\n", "op.sh": script });
    const explore = [
      "explore",
      "--state",
      "state",
      "--setup",
      "cp old state/a",
      "--operation",
      "sh op.sh",
      "--check",
      "grep -qi -e ld -e ew state/a",
      "--json",
      "-",
    ];
    // runsc cannot start with another temporary directory, so only what it runs gets the test's own.
    const inside = ["env", `TMPDIR=${s.env.TMPDIR}`, ...SIDEEYE, ...explore];
    const { stdout, stderr } = await s.run([...RUNSC, `--root=${s.root}/runsc`, "do", "--cwd", s.dir, ...inside], {
      env: { TMPDIR: "/tmp" },
    });
    assert.ok(stdout, stderr);
    assertVerdict(JSON.parse(stdout), ...verdict);
  }, { ignore: !canRun });
}
