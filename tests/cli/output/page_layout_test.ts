// What a reader can see of the page, on screens of each size.
import assert from "node:assert/strict";
import { fitted, partingsOf } from "../../../cli/output/page/browser/names.ts";
import { browserTest, SCREENS } from "../../support/browser.ts";
import { configFor } from "../../support/configs.ts";
import { ROOT } from "../../support/scratch.ts";

/** They share their start and their end. */
const PATHS = Array.from({ length: 30 }, (_, index) => `a/long/shared/prefix/project-${10 + index}/settings/user.json`);

async function writePage(s, script, files) {
  s.write({ ...files, "sideeye.toml": configFor(script) });
  await s.sideeye(["explore", "--html", "page.html"]);
  return `file://${s.path("page.html")}`;
}

function thirtyFiles(s) {
  const files = Object.fromEntries(PATHS.map((path) => [`state/${path}`, path]));
  return writePage(s, `cd state; for f in ${PATHS.join(" ")}; do echo new > $f; done`, files);
}

/** Whether an element is on the screen with nothing over it, at its top and at its bottom. */
function isSeen(page, selector) {
  // Found and measured in one step, since a scroll event replaces the cells.
  return page.evaluate((selector) => {
    const element = document.querySelector(selector), { left, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + 12, y)));
  }, selector);
}

browserTest("however the selection moves, the cell and its sentence are in sight", async (s, open) => {
  const url = await thirtyFiles(s);
  for (const screen of Object.keys(SCREENS)) {
    const page = await open(url, { screen });
    const moves = {
      "p, to the last": () => page.keyboard.press("p"),
      "n, to the first": () => page.keyboard.press("n"),
      "Previous failure": () => page.click("#previous"),
      "Next failure": () => page.click("#next"),
      "the Point box": () => page.fill("#point", "52"),
      "Page Up": () => page.press("#grid", "PageUp"),
      "Page Down": () => page.press("#grid", "PageDown"),
      "the overview": () => page.click("#overview"),
      "the filter": () => page.fill("#filter", "project-39"),
    };
    for (const [name, move] of Object.entries(moves)) {
      await move();
      assert.ok(await isSeen(page, '[aria-selected="true"]'), `the cell, after ${name} on ${screen}`);
      assert.ok(await isSeen(page, "#detail p"), `the sentence, after ${name} on ${screen}`);
    }
  }
});

browserTest("the counter follows clicks, keys and the Point box, and the buttons go on from there", async (s, open) => {
  const page = await open(await thirtyFiles(s)), counter = () => page.innerText("#position");
  assert.equal(await counter(), "1 of 30");
  await page.click("#cell-2-6");
  assert.equal(await counter(), "3 of 30");
  await page.keyboard.press("ArrowRight");
  assert.equal(await counter(), "30 failures");
  await page.click("#next");
  assert.equal(await counter(), "4 of 30");
  await page.fill("#point", "40");
  assert.equal(await counter(), "20 of 30");
  await page.click("#previous");
  assert.deepEqual([await counter(), await page.inputValue("#point")], ["19 of 30", "38"]);
});

browserTest(
  "at 360 px nothing covers the heading or is too wide, and long paths can be told apart",
  async (s, open) => {
    const page = await open(await thirtyFiles(s), { screen: "phone" });
    for (const block of ["end", "center"]) {
      await page.$eval("#worlds h2", (heading, block) => heading.scrollIntoView({ block }), block);
      assert.ok(await isSeen(page, "#worlds h2"), block);
    }
    const tooWide = await page.$$eval(
      "html, .sheet, #detail, .path",
      (all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent.slice(0, 40)),
    );
    assert.deepEqual(tooWide, []);
    const labels = await page.locator(".path").allInnerTexts();
    assert.ok(labels.length > 3);
    labels.forEach((label, index) => assert.match(label, new RegExp(`-${10 + index}.*json$`)));
    assert.match(await page.locator(".call").first().textContent(), /^open .*-10/);
  },
);

browserTest("a folded run can be read at its failures, in its folds and at its end", async (s, open) => {
  await s.compile(`${ROOT}/tests/bench/workload.c`);
  const script = "./workload append 6000; echo new > state/a; ./workload append 6000";
  const page = await open(await writePage(s, script, { "state/a": "old\n", "state/log": "first\n" }));
  const said = () => page.innerText("#detail p");
  assert.match(await page.innerText("#folding"), /Of the run's 12,003 points, 10,000 are folded into 2 columns/);
  assert.equal(await said(), "At crash point 6002, a is neither old nor new (0 bytes).");
  await page.fill("#point", "3000");
  assert.equal(await said(), "The crash points from 502 to 5501 are folded. Among them, log has no failure on record.");
  assert.equal(await page.getAttribute('[aria-selected="true"]', "class"), "cell folded");
  await page.press("#grid", "ArrowRight");
  assert.match(await said(), /^At crash point 5502, log is growing.* \(77,006 bytes\)\.$/);
  await page.press("#grid", "End");
  assert.equal(await said(), "With no crash, log is new (167,978 bytes).");
});

Deno.test("fitted keeps names apart, whichever part they share, and within their width", () => {
  const long = "x".repeat(40);
  for (const spell of [(n) => `${long}${n}`, (n) => `${n}${long}`, (n) => `${long}${n}${long}`]) {
    const names = [7, 8, 17, 18].map(spell), partings = partingsOf(names);
    const cut = names.map((name) => fitted(name, partings.get(name), 16));
    assert.equal(new Set(cut).size, names.length, cut.join(" "));
    assert.deepEqual(cut.filter(({ length }) => length > 16), []);
  }
});
