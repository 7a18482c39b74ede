import assert from "node:assert/strict";
import { browserTest } from "../../support/browser.ts";
import { configFor } from "../../support/configs.ts";
import { scratchTest } from "../../support/scratch.ts";
import { readJunit, SAVERS } from "./support.ts";

const faults = (...names) => names.flatMap((name) => ["--fault", name]);
const resultsOf = (s) => JSON.parse(s.read("out.sarif")).runs[0].results;

scratchTest("SARIF has a result for each failing fault, and a kill's keeps its fingerprint", async (s) => {
  s.write({
    "state/a": "old",
    "sideeye.toml": '[world]\nstate = "state"\n[define]\noperation = "./save"\n',
    "save.c": `#include <fcntl.h>
#include <unistd.h>
int main(void) {
  int fd = open("state/a", O_WRONLY | O_TRUNC);
  return write(fd, "new", 3) != 3;
}\n`,
  });
  await s.compile("save.c", ["-g"]);
  await s.sideeye(["explore", "--sarif", "out.sarif"]);
  const [alone] = resultsOf(s);
  const hash = await s.sh(`printf '["sideeye.toml","hybrid","a"]' | sha256sum`);
  assert.ok(hash.startsWith(alone.partialFingerprints["sideeye/v1"]));

  await s.sideeye(["explore", "--sarif", "out.sarif", ...faults("kill", "disk-full", "io-error", "read-error")]);
  const results = resultsOf(s), lineOf = ({ locations }) => locations[0].physicalLocation.region.startLine;
  assert.deepEqual(results.map((result) => [result.properties.fault, result.ruleId, lineOf(result)]), [
    ["kill", "hybrid", 4],
    ["disk-full", "hybrid", 5],
    ["io-error", "hybrid", 5],
  ]);
  assert.deepEqual(results[0].partialFingerprints, alone.partialFingerprints);
  assert.equal(new Set(results.map(({ partialFingerprints }) => partialFingerprints["sideeye/v1"])).size, 3);
  assert.equal(new Set(results.map(({ properties }) => properties.replay)).size, 3);
  assert.match(results[2].message.text, /io-error at point 2: .* failed with EIO\. The program exited with status 1, /);
});

scratchTest("a suite's lines, its JUnit and its step summary keep the faults apart", async (s) => {
  s.write({
    "state/a": "old\n",
    "bad.toml": configFor(SAVERS.ignoresWrites),
    "good.toml": configFor("echo new > state/t && mv state/t state/a"),
  });
  const env = { GITHUB_STEP_SUMMARY: s.path("summary.md") };
  const flags = [...faults("kill", "disk-full", "io-error", "read-error"), "--junit", "out.xml"];
  const { stdout } = await s.sideeye(["explore", ".", ...flags], { env });
  for (const text of [stdout, s.read("summary.md")]) {
    assert.match(text, /FAIL.*bad\.toml.*disk-full at point 2: .* \(also fails under io-error\)/);
    assert.match(text, /other cases io-error: .* replay /);
  }
  const { cases, tests, failures, errors } = await readJunit(s, "out.xml");
  assert.deepEqual(cases.map(({ name, tag }) => `${name} ${tag}`), [
    "bad.toml [kill] system-out",
    "bad.toml [disk-full] failure",
    "bad.toml [io-error] failure",
    "bad.toml [read-error] system-out",
    "good.toml [kill] system-out",
    "good.toml [disk-full] system-out",
    "good.toml [io-error] system-out",
  ]);
  assert.deepEqual([tests, failures, errors], ["7", "2", "0"]);
  assert.match(cases[2].text, /failed with EIO/);
  assert.doesNotMatch(cases[2].text, /ENOSPC/);
}, { needs: ["python3"] });

scratchTest("JUnit shows no green where the only fault had nothing to act on", async (s) => {
  s.write({ "state/a": "old\n", "a.toml": configFor("PASS") });
  await s.sideeye(["explore", "a.toml", ...faults("read-error"), "--junit", "out.xml"]);
  const { cases } = await readJunit(s, "out.xml");
  assert.deepEqual(cases.map(({ name, tag, type }) => [name, tag, type]), [["a.toml", "error", "nothing_could_fail"]]);
}, { needs: ["python3"] });

scratchTest("a suite that passes only a kill names the faults that it did not try", async (s) => {
  s.write({ "state/a": "old\n", "a.toml": configFor("PASS"), "b.toml": configFor(SAVERS.careful) });
  assert.match(
    (await s.sideeye(["explore", "."])).stdout,
    /other faults: disk-full, .* \(add --fault all, and for race a rival\)\n$/,
  );
});

async function pageOf(s, open, script, flags) {
  s.write({ "state/a": "old\n", "sideeye.toml": configFor(script) });
  await s.sideeye(["explore", "--html", "page.html", ...flags]);
  return await open(`file://${s.path("page.html")}`);
}

/** Each row's label, with the states of its cells. */
async function rowsOf(page) {
  return Object.fromEntries(
    await page.$$eval(
      "#viewport [data-row]",
      (rows) =>
        rows.map(({ children: [label, ...cells] }) => [label.title, cells.map(({ classList }) => classList[1])]),
    ),
  );
}

browserTest("the page lists the faults, and marks no file as if a kill broke it", async (s, open) => {
  const script = `${SAVERS.ignoresWrites}; echo '<img src=x>'`;
  const page = await pageOf(s, open, script, faults("kill", "disk-full", "io-error"));
  const table = await page.$$eval(
    "#faults tbody tr",
    (rows) => rows.map((row) => row.innerText.split("\t").slice(0, 5)),
  );
  assert.deepEqual(table.map((row) => row.slice(0, 2).join(" ")), ["kill PASS", "disk-full FAIL", "io-error FAIL"]);
  assert.deepEqual(table[1].slice(2), ["2", "3", "1-2"]);
  assert.match(await page.innerText("main"), /failed with ENOSPC[^]*printed: .*<img src=x>/);
  const rows = await rowsOf(page);
  assert.deepEqual(rows["disk-full"].slice(0, 3), ["struck", "struck", "unharmed"]);
  assert.ok(!Object.values(rows).flat().includes("broken"));
  assert.match(await page.innerText("#detail"), /^After a full disk at point 2, a is neither[^]*under disk-full, a is/);
  await page.click("#previous");
  assert.match(await page.innerText("#detail"), /^After a full disk at point 1, /);
});

browserTest("a page on which no kill was tried judges no world of the clean run", async (s, open) => {
  const page = await pageOf(s, open, "rm state/a; echo new > state/a", faults("io-error", "race"));
  assert.deepEqual((await rowsOf(page)).a, ["old", "absent", "unjudged", "new"]);
  assert.doesNotMatch((await page.innerText("main")).replaceAll(s.root, ""), /kill|crash/i);
});

browserTest("a page that passes says which faults held", async (s, open) => {
  const page = await pageOf(s, open, SAVERS.careful, faults("kill", "disk-full", "terminate"));
  assert.match(await page.innerText(".lead"), /no rule is broken by a kill, a full disk or SIGTERM\.$/);
});
