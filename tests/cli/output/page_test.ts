import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { renderPage } from "../../../cli/output/page/page.ts";
import { gridDataOf } from "../../../cli/output/page/grid_data.ts";
import { replay } from "../../../mod.ts";
import { assertVerdict, ROOT, scratchTest } from "../../support/scratch.ts";

const IN_BROWSER = { needs: ["chromium"] };
const LETTERS = { old: "o", new: "n", broken: "X", between: "~", absent: ".", holds: "+", unjudged: "?" };

async function explored(s, define) {
  let map;
  const report = await s.explore(define, { onExcerpt: (worlds) => map = worlds });
  return [report, map];
}

/** Each row as one letter a cell. */
function picture(report, map) {
  const letters = { ...LETTERS, unprinted: "-", printed: ">" };
  const cellsOf = (runs) => map.columns.map((_, index) => runs.findLast(({ from }) => from <= index).state);
  return gridDataOf(report, map).rows.map(({ label, runs }) =>
    `${cellsOf(runs).map((state) => letters[state]).join("")} ${label}`
  );
}

/** Runs in the page, and gives a test's steps their means. */
function browserTools() {
  const $ = (selector) => document.querySelector(selector),
    all = (selector) => [...document.querySelectorAll(selector)];
  return {
    $,
    all,
    said: () => $("#detail p").textContent,
    press: (key) => $("#grid").dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })),
    type(selector, text) {
      $(selector).value = text;
      $(selector).dispatchEvent(new Event("input"));
    },
    isInView(cell = $('[aria-selected="true"]')) {
      const inner = cell.getBoundingClientRect(), outer = $("#viewport").getBoundingClientRect();
      return inner.right <= outer.right && inner.bottom <= outer.bottom;
    },
  };
}

/** Opens a copy of the page whose policy lets one more script in, and resolves to what `steps` returns there. */
async function inBrowser(s, page, steps, size = "1280,900") {
  const script = `let result;
try { result = (${steps})((${browserTools})()); } catch (error) { result = String(error); }
document.body.dataset.result = encodeURIComponent(JSON.stringify(result));`;
  const hash = createHash("sha256").update(script).digest("base64");
  s.write({
    "driven.html": page.replace(/script-src( 'none')?/, `script-src 'sha256-${hash}'`)
      .replace("</body>", () => `<script type="module">${script}</script></body>`),
  });
  const { stdout, stderr } = await s.run([
    "chromium",
    "--headless",
    "--no-sandbox",
    "--disable-background-networking",
    "--enable-logging=stderr",
    `--user-data-dir=${s.root}/browser`,
    `--window-size=${size}`,
    "--dump-dom",
    `file://${s.path("driven.html")}`,
  ], { env: { TMPDIR: "/tmp" } }); // Chromium puts a socket there, whose path must be short.
  // Errors in the script and breaches of the policy both go to the console.
  assert.doesNotMatch(stderr, /:CONSOLE/);
  const result = /data-result="(.*?)"/.exec(stdout);
  assert.ok(result, stderr);
  return JSON.parse(decodeURIComponent(result[1]));
}

function unlinkThenRename(s) {
  s.write({ "state/a": "old\n" });
  return explored(s, {
    operation: "cd state; echo new > tmp; rm a; mv tmp a",
    check: "grep -qx -e old -e new state/a",
  });
}

scratchTest("--html writes a page that loads nothing, and replaces it the next time", async (s) => {
  s.write({ "state/a": "old\n", "save": "#!/bin/sh\ncat state/a; echo new > state/a\n" });
  for (const _ of [1, 2]) {
    const result = await s.sideeye(["explore", "--state", "state", "--operation", "./save", "--html", "page.html"]);
    assert.equal(result.code, 1, result.stderr);
  }
  const page = s.read("page.html");
  assert.match(page.slice(0, 300), /^<!DOCTYPE html>[^]*<meta name="generator" content="sideeye /);
  assert.match(page, /"default-src 'none'; style-src 'sha256-[^' ]+'; script-src 'sha256-[^' ]+';/);
  assert.doesNotMatch(page, /https?:|\b(src|href)=|url\(|@import/);
  for (const words of ["1 of 3 explored worlds", "a is empty", "truncate then write", "Data loss"]) {
    assert.ok(page.includes(words), words);
  }
});

scratchTest("the grid has the marker and the check, then what breaks, then the rest as it changes", async (s) => {
  s.write({ "state/a": "old\n", "state/log": "1\n", "state/gone": "x", "state/untouched": "x" });
  const [report, map] = await explored(s, {
    operation: "cd state; { echo 2; echo 3; } >> log; rm gone; echo new > a; mkdir d; echo done; : > tmp; rm tmp",
    check: "grep -qx -e old -e new state/a",
    marker: "done",
  });
  assert.deepEqual(picture(report, map), [
    "------->>> the marker",
    "+++++X++++ the check",
    "oooooXnnnn a",
    "oo~nnnnnnn log",
    "oooo...... gone",
    ".......nnn d/",
    "........~. tmp",
  ]);
  assert.deepEqual(map.files.map(({ role }) => role), ["judged", "log", "deleted", "created", "temporary"]);
});

scratchTest("the grid marks old content after the marker, a stuck run and a missing directory's files", async (s) => {
  s.write({ "state/d/f": "old\n" });
  const moved = await explored(s, { operation: "cd state; mv d e; mv e d", invariant: "rerun" });
  assert.deepEqual(picture(...moved), ["+X+ the next run", "oXo d/", ".~. e/", ".~. e/f", "oXo d/f"]);
  const early = await explored(s, { operation: "cd state; echo new > t; echo done; mv t d/f", marker: "done" });
  assert.match(picture(...early)[1], /^ooX+n d\/f$/);
});

scratchTest("the grid of a replay claims nothing for the worlds that it did not judge", async (s) => {
  s.write({ "state/a": "old\n", "state/b": "old\n" });
  const found = await s.explore({
    operation: "echo new > state/a; echo new > state/b",
    check: "grep -qx '...' state/a",
  });
  let map;
  const report = await replay(found.case, { work: s.work, onExcerpt: (worlds) => map = worlds });
  assert.deepEqual(picture(report, map), ["?X??+ the check", "oXnnn a", "ooo?n b"]);
});

scratchTest("a PASS says what was not tested, and a refusal gives its cause and no map", async (s) => {
  s.write({ "state/a": "old\n" });
  const passed = await renderPage(...await explored(s, { operation: "echo new > state/t; mv state/t state/a" }));
  assert.match(passed, />PASS<[^]*power loss[^]*id="grid"/);
  assert.doesNotMatch(passed, /Next failure|class="cell broken"/);

  const refusals = [
    [{ operation: "echo '<b>oops' >&2; exit 7" }, />UNKNOWN<[^]*recording_run_failed[^]*&#60;b&#62;oops[^]*Next step/],
    [{ operation: "echo new > state/a", check: "grep -q old state/a" }, />UNKNOWN<[^]*With no crash at all/],
    [{ operation: "true", setup: "exit 4" }, />SETUP ERROR<[^]*setup_failed/],
  ];
  for (const [define, expected] of refusals) {
    const page = await renderPage(...await explored(s, define));
    assert.match(page, expected);
    assert.match(page, /script-src 'none'/);
    assert.doesNotMatch(page, /<script|undefined|not reached/);
  }
});

scratchTest("the page opens at the failure, and follows clicks and keys", async (s) => {
  const seen = await inBrowser(s, await renderPage(...await unlinkThenRename(s)), ({ $, all, said, press }) => ({
    opened: [said(), ...all("#detail dd").map((line) => line.textContent)],
    calls: all(".call").map((call) => call.textContent),
    glyphs: new Set(all(".legend .cell").map((cell) => getComputedStyle(cell, "::before").content)).size,
    clicked: ($("#cell-2-3").click(), said()),
    keyed: ["ArrowUp", "End", "[", "[", "]", "Home", "ArrowLeft", "n", "n", "p"].map((key) => (press(key), said())),
  }));
  assert.deepEqual(seen, {
    opened: [
      "At crash point 4, a is missing.",
      "unlink a, by rm",
      "rename tmp -> a, by mv",
      "a is missing (crash point 4)",
      "the check fails (crash point 4)",
    ],
    calls: ["open tmp", "write tmp", "unlink a", "rename a"],
    glyphs: 6,
    clicked: "At crash point 3, tmp exists, and is temporary (4 bytes).",
    keyed: [
      "At crash point 3, a is old (4 bytes).",
      "With no crash, a is new (4 bytes).",
      "At crash point 4, a is missing.",
      "At crash point 1, a is old (4 bytes).",
      "At crash point 4, a is missing.",
      "At crash point 1, a is old (4 bytes).",
      "At crash point 1, a is old (4 bytes).",
      "At crash point 4, a is missing.",
      "At crash point 4, the check fails.",
      "At crash point 4, a is missing.",
    ],
  });
}, IN_BROWSER);

scratchTest("with thousands of calls and files, the page draws what is in view and reaches the rest", async (s) => {
  s.write({ "state/early": "old\n", "state/late": "older\n" });
  const fill = (from, to) => `for i in $(seq ${from} ${to}); do echo $i > f$i; done`;
  const page = await renderPage(
    ...await explored(s, {
      operation: `cd state; ${fill(1, 1000)}; echo new > early; ${fill(1001, 2500)}; echo new > late`,
    }),
  );
  for (const size of ["1280,900", "500,700"]) {
    const seen = await inBrowser(s, page, ({ $, all, said, press, type, isInView }) => {
      const state = () => isInView() && said();
      const scrollToEnd = () => {
        $("#grid").scrollTo(1e9, 1e9);
        $("#grid").dispatchEvent(new Event("scroll"));
        return isInView($("#cell-2501-5005"));
      };
      return [
        state(),
        all("*").length < 3000 && document.documentElement.scrollWidth <= innerWidth,
        ($("#next").click(), state()),
        scrollToEnd(),
        (type("#point", "3001"), state()),
        (type("#filter", "F2499"), all('[role="rowheader"] bdi').map((name) => name.textContent)),
        (type("#filter", "no such file"), said()),
        (press("p"), state()),
      ];
    }, size);
    assert.deepEqual(seen, [
      "At crash point 2002, early is neither old nor new (0 bytes).",
      true,
      "At crash point 5004, late is neither old nor new (0 bytes).",
      true,
      "At crash point 3001, f1499 is new (5 bytes).",
      ["f2499"],
      "No file matches the filter.",
      "At crash point 2002, early is neither old nor new (0 bytes).",
    ], size);
  }
}, IN_BROWSER);

scratchTest("file names and output stay text in the page", async (s) => {
  const name = `<!--<script></script><img src=x>"'&amp;$&\x1b\n\u202egpj`,
    shown = `<!--<script></script><img src=x>"'&amp;$&\\x1b\\n\\u202egpj`;
  s.write({ [`state/${name}`]: "old\n" });
  const [report, map] = await explored(s, {
    operation: ["sh", "-c", 'echo new > "state/$0"', name],
    check: ["sh", "-c", 'grep -qx ... "state/$0" || { echo "</title></style><img src=y>"; exit 1; }', name],
  });
  assertVerdict(report, "FAIL");
  const page = await renderPage(report, map);
  for (const raw of ["\x1b", "\u202e", "<!--", "<img"]) assert.ok(!page.includes(raw), raw);
  const [images, scripts, output, ...texts] = await inBrowser(s, page, ({ $, all, said }) => [
    all("img").length,
    all("script").length,
    $("dl").textContent,
    said(),
    document.title,
    $(".label:has(.path)").title,
    ...[".lead", "tbody th"].map((selector) => $(selector).textContent),
  ]);
  // The page's data, its script and the test's.
  assert.deepEqual([images, scripts], [0, 3]);
  assert.ok(output.includes("</title></style><img src=y>"), output);
  for (const text of texts) assert.ok(text.includes(shown), text);
}, IN_BROWSER);

scratchTest("the page's script works after deno bundle --minify", async (s) => {
  const bundled = await s.run(
    [Deno.execPath(), "bundle", "--minify", "--output", s.path("page.js"), "cli/output/page/page.ts"],
    { cwd: ROOT, env: { HOME: Deno.env.get("HOME") } },
  );
  assert.equal(bundled.code, 0, bundled.stderr);
  const page = await (await import(`file://${s.path("page.js")}`)).renderPage(...await unlinkThenRename(s));
  assert.doesNotMatch(page, /drawGrid/);
  const seen = await inBrowser(s, page, ({ said, press, type }) => [
    said(),
    (press("n"), said()),
    (type("#point", "2"), press("ArrowRight"), said()),
    (type("#filter", "a"), said()),
  ]);
  assert.deepEqual(seen, [
    "At crash point 4, a is missing.",
    "At crash point 4, the check fails.",
    "At crash point 3, tmp exists, and is temporary (4 bytes).",
    "At crash point 3, a is old (4 bytes).",
  ]);
}, { ...IN_BROWSER, ignore: /^(1\.|2\.[0-3]\.)/.test(Deno.version.deno) });
