// What the page says under each fault, held against what that fault is known to leave.
import assert from "node:assert/strict";
import { cellAt, columnAt, sentenceOf } from "../../../cli/output/page/browser/cells.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";
import { configFor } from "../../support/configs.ts";
import { readPage, SAVERS } from "./support.ts";

/** Runs a command with --html, and gives the page's headings, its text, and the words of a cell or of each failure. */
async function pageFrom(s, [command, ...args], options) {
  await s.sideeye([command, "--html", s.path("page.html"), ...args], options);
  const page = readPage(s.read("page.html")), { data } = page;
  const words = (row, column, cell) => [sentenceOf(data, row, column, cell).join(""), cell.contrast ?? []].flat();
  return {
    ...page,
    at(label, point) {
      const row = data.rows.find((one) => one.label === label), column = columnAt(data, point);
      return words(row, column, cellAt(row, column));
    },
    failures: data.windows.map(({ row, column, cell }) => words(data.rows[row], column, cell)),
  };
}

function explored(s, script, flags, more = "") {
  s.write({ "state/a": "old\n", "sideeye.toml": configFor(script) + more });
  return pageFrom(s, ["explore", ...flags]);
}

scratchTest(
  "under power loss, a broken cell has the size that the cut left, and the sound one beside it",
  async (s) => {
    s.write({ "state/conf.txt": "colour = blue\n" });
    const command = ["run", "--power-loss", "posix", "--", "sed", "-i", "s/blue/pink/", "conf.txt"];
    const page = await pageFrom(s, command, { cwd: s.path("state") });
    assert.deepEqual(page.headings.slice(0, 2), [
      "What a power cut can leave under the posix model, at each crash point",
      "The files after a power cut at crash point 4",
    ]);
    assert.deepEqual(page.at("conf.txt", 4), [
      "In a state that a power cut after the last call can leave, conf.txt is neither old nor new (0 bytes).",
      "With nothing lost, it is new (14 bytes).",
    ]);
    assert.deepEqual(page.at("conf.txt", 3), ["At crash point 3, with nothing lost, conf.txt is old (14 bytes)."]);
    assert.doesNotMatch(page.text, /With no crash|What a kill|Crashed/);
  },
  { ignore: Deno.build.os !== "linux" },
);

scratchTest("under ext4, a failure that is not the reported one has its own size too", async (s) => {
  s.write({ "state/b": "older\n" });
  const page = await explored(s, "cd state; cat a b; echo newer > t; rm a; mv t a; echo newest > u; rm b; mv u b", [
    "--power-loss",
    "ext4",
  ]);
  assert.match(page.headings[0], /^What a power cut can leave under the ext4 model/);
  const ofB = page.failures.filter(([sentence]) => sentence.includes(", b is neither"));
  assert.deepEqual(ofB.map(([sentence, contrast]) => [sentence.split(", ").at(-1), contrast]), [
    ["b is neither old nor new (0 bytes).", "With nothing lost, it is new (7 bytes)."],
  ]);
});

scratchTest("a power cut with fewer states than points is no replay, and one out of budget says so", async (s) => {
  const check = `check = ["grep", "-qx", "-e", "old", "-e", "new", "state/a"]\n`;
  const syncs = "cd state; echo new > t; sync t t t t t t t t t t; mv t a";
  const passed = await explored(s, syncs, ["--power-loss", "posix"], check);
  assert.deepEqual(passed.at("the check", 5), [
    "In each sampled state of a power cut at crash point 5, the check passes.",
  ]);
  const script = "cd state; echo new > a; for i in 1 2 3 4 5 6; do echo $i > f$i; done";
  const cut = await explored(s, script, ["--power-loss", "posix", "--max-states", "8"], check);
  assert.match(cut.at("the check", 12)[0], /the check was not run within the budget\.$/);
});

const CLEAN_SIZE = "Without the fault, it ends with 8 bytes.";
const TRAPS = (signal) =>
  `trap 'echo x > state/a; exit 9' ${signal}; cat state/a; echo new old > state/t; mv state/t state/a`;
for (
  const [fault, script, event, point, size] of [
    ["disk-full", SAVERS.ignoresWrites, "a full disk", 2, 0],
    ["io-error", SAVERS.ignoresWrites, "an I/O error", 2, 0],
    ["read-error", SAVERS.ignoresReads, "a read error", 1, 4],
    ["interrupt", TRAPS("INT"), "Ctrl-C", 2, 2],
    ["terminate", TRAPS("TERM"), "SIGTERM", 2, 2],
  ]
) {
  scratchTest(`under ${fault}, the page names that fault and the size that it left, and no crash`, async (s) => {
    const page = await explored(s, script, ["--fault", fault]);
    assert.equal(page.headings[1], `Where ${event} makes a run fail, over the files of a clean run`);
    assert.deepEqual(page.at(fault, point), [
      `After ${event} at point ${point}, a is neither old nor new (${size} bytes).`,
      CLEAN_SIZE,
    ]);
    assert.deepEqual(page.at("a", Infinity), ["At the end of the clean run, a is new (8 bytes)."]);
    assert.doesNotMatch(page.text.replaceAll(s.root, "").replaceAll(ROOT, ""), /kill|crash/i);
  });
}

scratchTest("under a race, the table has what the race left, and the map says that it has not", async (s) => {
  const page = await explored(s, SAVERS.careful, ["--fault", "race"]);
  assert.match(page.headings[2], /^The files after a race at point \d/);
  assert.match(page.text, /A race is not on this map/);
  assert.match(page.text, /Before After the race Without the race What is left a broken 4 bytes 8 bytes 12 bytes/);
});

scratchTest("a kill among stores is told from the state after the last of them", async (s) => {
  s.write({ "state/log": "first\n" });
  await s.compile(`${ROOT}/tests/bench/bounds.c`);
  const page = await explored(s, "./bounds flip-mapped 4", []);
  assert.deepEqual(
    page.failures,
    [1, 3].map((store) => [
      `At the last crash point, after store ${store} of 4, log is neither old nor new (6 bytes).`,
      "After the last store, it is new (6 bytes).",
    ]),
  );
  assert.match(page.text, /The run made 4 stores through mappings/);
}, { ignore: Deno.build.os !== "linux" });

scratchTest("a file that is too open until the last chmod is not said to be so with no crash", async (s) => {
  const setup = 'setup = ["chmod", "600", "state/a"]\n';
  const page = await explored(s, "cd state; umask 022; echo newer > t; mv t a; chmod 600 a", [], setup);
  assert.deepEqual(page.at("a", Infinity), [
    "At the last crash point, before a change of mode, owner or extended attribute, a is too open (6 bytes).",
    "After that change, it is new (6 bytes).",
  ]);
});

scratchTest("under --depth 2, the check is said to fail only after the second crash", async (s) => {
  const repair = "cd state; if [ -e log ]; then line=$(cat log); rm log; echo $line > a; fi; grep -qx -e old -e new a";
  const check = `check = ${JSON.stringify(["sh", "-c", repair])}\n`;
  const page = await explored(s, "cd state; echo new > t; mv t log", ["--depth", "2"], check);
  assert.deepEqual(page.failures, [[
    "With a kill after the last call, and another while the check repairs what that left, the check fails.",
    "With the first crash alone, the check passes.",
  ]]);
  assert.match(page.headings[1], /^The files after a kill at crash point \d, and a second one during the check$/);
  assert.match(page.text, /After both crashes/);
});

scratchTest("under run, the page says what a kill would leave, and marks no disposable file as broken", async (s) => {
  s.write({ "state/a": "old\n", "state/__pycache__/m.pyc": "old\n" });
  const script = "cat a; echo newer > a; rm __pycache__/m.pyc; echo new > __pycache__/m.pyc";
  const page = await pageFrom(s, ["run", "--json", s.path("r.json"), "--", "sh", "-c", script], {
    cwd: s.path("state"),
  });
  assertVerdict(JSON.parse(s.read("r.json")), "FAIL");
  assert.equal(page.headings[0], "What a kill would leave, at each crash point");
  assert.deepEqual(page.at("a", 2), ["At crash point 2, a is neither old nor new (0 bytes)."]);
  assert.deepEqual(page.at("__pycache__/m.pyc", 4), ["At crash point 4, __pycache__/m.pyc does not exist."]);
}, { ignore: Deno.build.os !== "linux" });

scratchTest("a marker that is printed twice counts as printed from the first time", async (s) => {
  const script = "cd state; echo 1 >> a; echo done; echo 2 >> a; echo done";
  const page = await explored(s, script, [], 'marker = "done"\n');
  assert.deepEqual(page.at("the marker", 3), ["At crash point 3, the marker has been printed: success is claimed."]);
});

scratchTest("under --strategy rerun, a broken cell has the size that its own kill left", async (s) => {
  const page = await explored(s, "cat state/a; echo newer > state/a", ["--strategy", "rerun"]);
  assert.equal(page.at("a", 2)[0], "At crash point 2, a is neither old nor new (0 bytes).");
  assert.match(page.text, /Each point was judged by a kill of another run/);
});
