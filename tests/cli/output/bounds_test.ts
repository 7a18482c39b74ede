// Runs that are just past each bound of an output. The benchmark's bounds-* workloads take them to the limits.
import assert from "node:assert/strict";
import { cellAt, columnAt, isFold } from "../../../cli/output/page/browser/cells.ts";
import { Outputs } from "../../../cli/output/outputs.ts";
import { columnsAround } from "../../../engine/report/excerpt/columns.ts";
import { configFor } from "../../support/configs.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";
import { readPage } from "./support.ts";

const FILES = {
  json: "report.json",
  html: "page.html",
  junit: "junit.xml",
  sarif: "log.sarif",
  "save-case": "case.json",
};

/** Explores with every output. `sizes` are in KiB. */
async function explored(s, { prepare = ":", operation, check, flags = [] }) {
  const config = configFor(operation) + (check ? `check = ${JSON.stringify(["sh", "-c", check])}\n` : "");
  s.write({ "state/log": "first\n", "sideeye.toml": config });
  await s.sh(`[ -e bounds ] || cc -o bounds ${ROOT}/tests/bench/bounds.c; rm -f summary.md; ${prepare}`);
  const { stdout } = await s.sideeye(
    ["explore", ...flags, ...Object.entries(FILES).flatMap(([flag, file]) => [`--${flag}`, file])],
    { env: { GITHUB_STEP_SUMMARY: s.path("summary.md") } },
  );
  const report = JSON.parse(s.read(FILES.json));
  assertVerdict(report, "FAIL");
  const texts = {
    ...Object.fromEntries(Object.entries(FILES).map(([flag, file]) => [flag, s.read(file)])),
    text: stdout,
    summary: s.read("summary.md"),
    markdown: (await s.sideeye(["evidence", report.case])).stdout,
  };
  const sizes = Object.fromEntries(Object.entries(texts).map(([name, { length }]) => [name, length / 1024]));
  return { report, sizes, stdout, page: readPage(texts.html) };
}

scratchTest("where every other point fails, twice the calls make no output larger", async (s) => {
  const half = await explored(s, { operation: "./bounds flip 11000" });
  const { report, sizes, stdout, page: { data, text } } = await explored(s, { operation: "./bounds flip 22000" });
  for (const [name, size] of Object.entries(sizes)) assert.ok(size < half.sizes[name] * 1.02, `${name}: ${size} KiB`);
  assert.deepEqual([report.windows.length, report.windows_omitted, report.faults[0].windows_omitted], [1000, 1e4, 1e4]);
  assert.deepEqual([report.windows[0].first, report.windows.at(-1).first], [3, 22001]);
  assert.match(stdout, /10,000 more windows, which the report does not list/);
  assert.match(text, /Of its 11,000 failures, 1,000 are listed/);
  // A failure that is not listed must not look sound, in a fold or outside one.
  const [row] = data.rows, fold = columnAt(data, 11000);
  assert.deepEqual([isFold(data, fold), cellAt(row, fold).state], [true, "broken"]);
  assert.deepEqual([21997, 21998].map((point) => cellAt(row, columnAt(data, point)).state), ["broken", "new"]);
});

scratchTest("where every other store fails, the report and the page list a thousand", async (s) => {
  const { report, page } = await explored(s, { operation: "./bounds flip-mapped 2400" });
  assert.deepEqual([report.windows.length, report.windows_omitted, page.data.windows.length], [1000, 200, 1000]);
}, { ignore: Deno.build.os !== "linux" });

scratchTest("each failing fault keeps its share of the page's failures", async (s) => {
  const flags = ["--fault", "kill", "--fault", "terminate"];
  const { report, page: { data } } = await explored(s, { operation: "exec ./bounds flip 2400", flags });
  assert.deepEqual(report.faults.map(({ windows_omitted }) => windows_omitted), [200, 200]);
  assert.deepEqual([0, 1].map((index) => data.windows.filter(({ row }) => row === index).length), [500, 500]);
});

scratchTest("among thousands of files, the one that breaks last has a row, and the rest are counted", async (s) => {
  const { page } = await explored(s, { operation: "./bounds files 3200; echo new > state/log" });
  assert.deepEqual([page.data.rows.length, page.data.rows[0].label], [3000, "log"]);
  assert.match(page.text, /Of the 3,201 paths that change, 201 have no row/);
});

scratchTest("a directory that moves again and again costs rows, and not the page's size", async (s) => {
  const moves = "for i in $(seq 30); do mv d e; mv e d; done";
  const { page } = await explored(s, {
    prepare: "mkdir state/d; cd state/d; touch $(seq 500)",
    operation: `cd state; ${moves}`,
  });
  assert.ok(page.data.rows.reduce((sum, { runs }) => sum + runs.length, 0) <= 40_000);
  assert.equal(page.data.rows[0].label, "d/");
  assert.match(page.text, /Of the 1,002 paths that change, \d+ have no row/);
});

scratchTest("paths of 128 KiB are whole in JSON, where few are listed, and shortened for people", async (s) => {
  const { report, sizes, page } = await explored(s, { prepare: "./bounds deep 12 old", operation: "./bounds deep 12" });
  assert.equal(report.earliest.subject.length, 510 * 256 + 2);
  assert.equal(report.windows.length + report.windows_omitted, 12);
  assert.ok(report.windows.length <= 3 && report.earliest.paths.length === 1);
  for (const name of ["text", "summary", "junit", "markdown", "html"]) assert.ok(sizes[name] < 128, name);
  assert.equal(new Set(page.data.rows.map(({ label }) => label)).size, 12);
});

scratchTest("a case holds only the end of a long history, and replays with that or with all of it", async (s) => {
  const operation = "cd state; for i in $(seq 60); do : >> log; sync log; done; echo new > log";
  await explored(s, { operation });
  const saved = JSON.parse(s.read("case.json"));
  assert.equal(saved.earlier_calls_on_path.length, 100);
  const whole = [...Array(60).fill(["open", "fsync"]).flat(), "open"];
  s.write({ "earlier.json": JSON.stringify({ ...saved, earlier_calls_on_path: whole }) });
  for (const path of ["case.json", "earlier.json"]) assertVerdict(await s.report(["replay", path]), "FAIL");
});

Deno.test("columnsAround keeps both sides of each of a thousand failures, within its bound", () => {
  const edges = Array.from({ length: 2000 }, (_, index) => 100 + index * 490), columns = columnsAround(edges, 1e6);
  const shown = new Set(columns.filter((point, index) => columns[index + 1] === point + 1));
  assert.ok(columns.length <= 12_100, `${columns.length}`);
  assert.deepEqual(edges.filter((point) => ![-2, -1, 0, 1, 2].every((step) => shown.has(point + step))), []);
});

scratchTest("no verdict is printed where an output cannot be rendered", async (s) => {
  s.write({ "state/a": "old\n" });
  const report = await s.explore({ operation: "echo new > state/a" }), printed = [];
  const outputs = new Outputs((flag) => flag === "html" ? s.path("page.html") : undefined, {
    write: (text) => printed.push(text),
  });
  outputs.onExcerpt({
    get columns() {
      throw new RangeError("out of memory");
    },
  });
  await assert.rejects(outputs.deliver(report), /out of memory/);
  assert.deepEqual(printed, []);
});
