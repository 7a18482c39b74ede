import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parseExport, parseNote } from "../../../../engine/session/notes.ts";
import { browserTest } from "../../../support/browser.ts";
import { ROOT } from "../../../support/scratch.ts";
import { addNote, button, failed, inline, review, said, sees, startNotes, storedNotes } from "./support.ts";

const FIXTURES = `${ROOT}/tests/fixtures/notes-v1`;
const fixture = (name) => Deno.readTextFileSync(`${FIXTURES}/${name}`);
const second = (name) => Deno.readTextFileSync(`${ROOT}/tests/fixtures/notes-v2/${name}`);
const choose = (page, file) =>
  page.setInputFiles("[type=file]", {
    name: "n.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(file)),
  });

Deno.test("parseExport takes only the exact schema", () => {
  const file = JSON.parse(fixture("export.json")), [item] = file.records;
  const withNote = (change) => ({ records: [{ ...item, record: { ...item.record, ...change } }] });
  const records = [{ storageKey: item.storageKey, record: parseNote(fixture("stored.json")) }];
  const log = { name: "log.jsonl", platform: "claude-code", session: "s" };
  assert.deepEqual(parseExport(fixture("export.json")), { log: null, records });
  assert.deepEqual(parseExport(second("export.json")), { log, records });
  for (
    const [change, message] of [
      [{ version: 3 }, /not an export/],
      [{ version: 2 }, /not an export/],
      [{ log }, /not an export/],
      [{ version: 2, log: { ...log, name: 1 } }, /not an export/],
      [{ extra: 1 }, /not an export/],
      [{ format: "x".repeat(1 << 20) }, /1 MiB/],
      [{ records: Array(501).fill(item) }, /more than 500/],
      [{ records: [item, item] }, /Record 2 repeats/],
      [{ records: [{ ...item, storageKey: "other" }] }, /Record 1/],
      ...[{ note: "" }, { note: "x".repeat(1001) }, { status: "ok" }, { reviewedAt: "now" }, { fingerprint: "0" }, {
        a: 1,
      }]
        .map((change) => [withNote(change), /Record 1/]),
    ]
  ) assert.throws(() => parseExport(JSON.stringify({ ...file, ...change })), message);
});

browserTest("a note of version 1 opens, stored or exported, on the event it was written for", async (s, open) => {
  const file = JSON.parse(fixture("export.json"));
  await review(s, [`${FIXTURES}/log.jsonl`], async (url) => {
    const page = await open(url), other = await open(url);
    await page.evaluate((item) => localStorage.setItem(...item), [file.records[0].storageKey, fixture("stored.json")]);
    await startNotes(page);
    await button(page, "Expected 1").waitFor();
    await startNotes(other);
    await choose(other, file);
    await button(other, "Import 1 note").click();
    await button(other, "Expected 1").waitFor();
  });
});

browserTest("an export and a draft of the second format open", async (s, open) => {
  const file = JSON.parse(second("export.json"));
  await review(s, [`${FIXTURES}/log.jsonl`], async (url) => {
    const page = await open(url), key = `sideeye.draft.${file.records[0].storageKey}`;
    await page.evaluate((item) => localStorage.setItem(...item), [key, second("draft.json")]);
    await startNotes(page);
    assert.equal(await page.locator("textarea").inputValue(), "Ask who removed the");
    await choose(page, file);
    await button(page, "Import 1 note").click();
    await button(page, "Expected 1").waitFor();
  });
});

browserTest("an export names its log, and carries an inline child's notes to another browser", async (s, open) => {
  s.write({
    "logs/a.jsonl": said("Secret task") + failed("a") + inline(said("Inline task") + failed("k")),
    "logs/b.jsonl": said("Other task") + failed("b"),
  });
  await review(s, ["logs"], async (url) => {
    const page = await open(url), other = await open(url);
    await page.getByRole("button", { name: "Secret task" }).click();
    await startNotes(page);
    await addNote(page.locator(".event", { hasText: "a broke" }), "on the parent");
    await button(page, "Follow up 1").waitFor();
    await page.getByText("Children, each").click();
    await button(page, "Inline child 1").click();
    await addNote(page.locator(".event", { hasText: "k broke" }), "on the child");
    await button(page, "Follow up 1").waitFor();
    await button(page, "Open its parent").click();
    await sees(page, "on the parent");
    await button(page, "Export…").click();
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    const text = Deno.readTextFileSync(await download.path()), file = JSON.parse(text);
    assert.equal(download.suggestedFilename(), "sideeye-notes-a.json");
    assert.deepEqual(file.log, { name: "a.jsonl", platform: "claude-code", session: "s" });
    assert.deepEqual(file.records.map(({ record }) => record.note), ["on the parent", "on the child"]);
    assert.doesNotMatch(text, /Secret|\/p\b|logs/);

    await other.getByRole("button", { name: "Other task" }).click();
    await sees(other, "b broke");
    await startNotes(other);
    await choose(other, file);
    await sees(other, "exported from a.jsonl. The open log is b.jsonl");
    await button(other, "Close").click();
    await other.getByRole("button", { name: "Secret task" }).click();
    await button(other.locator(".event", { hasText: "a broke" }), "Add note").waitFor();
    await choose(other, file);
    await button(other, "Import 2 notes").click();
    await sees(other, "2 imported");
    assert.deepEqual(await storedNotes(other), await storedNotes(page));
  });
});

browserTest("only the tick is read before opting in, and the storage's failures are shown", async (s, open) => {
  await review(s, ["--demo"], async (url) => {
    const denied = await open(url, {
      before: () => {
        globalThis.uses = [];
        const deny = (_, method) => (key) => {
          globalThis.uses.push([method, key]);
          throw new Error("denied");
        };
        const ownKeys = () => deny(null, "keys")();
        Object.defineProperty(globalThis, "localStorage", { value: new Proxy({}, { get: deny, ownKeys }) });
      },
    });
    await sees(denied, "5 failures");
    assert.deepEqual(await denied.evaluate(() => globalThis.uses), [["getItem", "sideeye.notes-on"]]);
    assert.equal(await denied.getByRole("alert").count(), 0);
    await denied.getByLabel("Review notes").check();
    await sees(denied.getByRole("alert"), "storage could not be read: denied");

    const full = await open(url, {
      before: () => {
        Storage.prototype.setItem = () => {
          throw new Error("full");
        };
      },
    });
    await startNotes(full);
    await addNote(full.locator(".event").first(), "keep me");
    await sees(full.getByRole("alert"), "storage could not be written: full");
    await sees(full, "did not store this draft");
    const [dialog] = await Promise.all([full.waitForEvent("dialog"), full.close({ runBeforeUnload: true })]);
    await dialog.dismiss();
    assert.equal(await full.locator("textarea").inputValue(), "keep me");
  });
});

browserTest("a note goes stale with its evidence, stays, and is left out of the export", async (s, open) => {
  s.write({ "a.jsonl": said("Task") + failed("a") + failed("b") });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url), card = (text) => page.locator(".event", { hasText: text });
    await startNotes(page);
    for (const id of "ab") await addNote(card(`${id} broke`), `about ${id}`);
    await button(page, "Follow up 2").waitFor();
    Deno.writeTextFileSync(s.path("a.jsonl"), failed("again", "b"), { append: true });
    await sees(card("about b"), "Stale");
    await button(page, "Unreviewed 1").click();
    await card("about a").waitFor({ state: "detached" });

    await button(page, "Export…").click();
    await sees(page, "may hold secrets");
    await sees(page, "1 stale note is left out");
    const preview = await page.locator("dialog pre").textContent();
    assert.deepEqual(parseExport(preview).records.map(({ record }) => record.note), ["about a"]);
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    assert.equal(Deno.readTextFileSync(await download.path()), preview);
    await page.keyboard.press("Escape");
    await button(card("about b"), "Remove").click();
    await button(page, "Undo").waitFor();
    assert.equal(Object.keys(await storedNotes(page)).length, 1);
  });
});

browserTest("an import previews each outcome, is void after a change, and never overwrites", async (s, open) => {
  s.write({ "a.jsonl": said("Task") + [..."abcde"].map((id) => failed(id)).join("") });
  await review(s, ["a.jsonl"], async (url) => {
    const page = await open(url);
    await startNotes(page);
    for (const id of "abcde") await addNote(page.locator(".event", { hasText: `${id} broke` }), id);
    await button(page, "Follow up 5").waitFor();
    await button(page, "Export…").click();
    const file = JSON.parse(await page.locator("dialog pre").textContent()),
      [free, stale, , other, corrupt] = file.records;
    await button(page, "Close").click();
    stale.record.fingerprint = "0".repeat(64);
    other.record.note = "another view";
    file.records.push({ ...free, storageKey: `sideeye.note.${"0".repeat(64)}` });
    const put = (key, text) =>
      page.evaluate(([key, text]) => text ? localStorage.setItem(key, text) : localStorage.removeItem(key), [
        key,
        text,
      ]);
    await put(free.storageKey);
    await put(corrupt.storageKey, "{");
    const before = await storedNotes(page);

    await choose(page, { ...file, version: 3 });
    await sees(page, "Nothing was imported");
    await choose(page, file);
    await button(page, "Import 1 note").waitFor();
    const outcomes = (await page.locator(".plan .badge").allTextContents()).map((text) => text.slice(1));
    assert.deepEqual(outcomes, ["import", "stale", "duplicate", "conflict", "conflict", "unmatched"]);
    Deno.writeTextFileSync(s.path("a.jsonl"), failed("f"), { append: true });
    await sees(page, "preview is void");
    await button(page, "Close").click();
    await button(page, "All 6").waitFor();
    assert.deepEqual(await storedNotes(page), before);

    async function confirm(meanwhile, result) {
      await choose(page, file);
      await button(page, "Import 1 note").waitFor();
      await meanwhile();
      await Promise.all([page.waitForResponse(/fingerprints/), button(page, "Import 1 note").click()]);
      await sees(page, result);
    }
    await confirm(() => put(free.storageKey, "taken"), "0 imported, 6 skipped, 0 failed");
    await put(free.storageKey);
    await confirm(() => {}, "1 imported, 5 skipped, 0 failed");
    assert.deepEqual(await storedNotes(page), { ...before, [free.storageKey]: JSON.stringify(free.record) });
    await button(page, "Follow up 4").waitFor();
    await put(free.storageKey);
    await confirm(
      () => page.evaluate(() => void (Storage.prototype.setItem = null)),
      "0 imported, 5 skipped, 1 failed",
    );
  });
});
